package deploy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/loader"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

// maxPolicyBytes is IAM's limit for the inline policies of a role.
const maxPolicyBytes = 10_240

// policy is what a role may do.
type policy struct{ statements []stack.Object }

// allow adds a statement, unless there are no resources. Spaces part the actions.
func (p *policy) allow(sid, actions string, resources ...string) stack.Object {
	statement := stack.Object{
		"Sid": sid, "Effect": "Allow", "Action": strings.Fields(actions), "Resource": distinct(resources),
	}
	if len(resources) > 0 {
		p.statements = append(p.statements, statement)
	}
	return statement
}

func document(statements []stack.Object) stack.Object {
	return stack.Object{"Version": "2012-10-17", "Statement": statements}
}

// onKafka returns MSK's names for some actions.
func onKafka(actions string) string {
	return "kafka-cluster:" + strings.ReplaceAll(actions, " ", " kafka-cluster:")
}

// inCluster returns the ARNs of topics, groups or transactional ids.
func (f *lambda) inCluster(kind string, names ...string) (arns []string) {
	for _, name := range names {
		name = strings.ReplaceAll(name, standIn, "*")
		arns = append(arns, strings.Replace(f.Cluster, ":cluster/", ":"+kind+"/", 1)+"/"+name)
	}
	return arns
}

func (b *builder) addRole(f *lambda, p *policy) error {
	p.allow("WriteLogs", "logs:CreateLogStream logs:PutLogEvents", stack.ARN("logs", "log-group:"+f.logGroup()+":*"))
	f.grantReading(p, b.env.Key)
	f.grantGlue(p)
	if err := f.grantKafka(p); err != nil {
		return err
	}
	if len(f.Subnets) > 0 {
		// Lambda demands these on every resource, for the network interfaces that it makes.
		p.allow("JoinVpc", "ec2:AssignPrivateIpAddresses ec2:CreateNetworkInterface ec2:DeleteNetworkInterface "+
			"ec2:DescribeNetworkInterfaces ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs "+
			"ec2:UnassignPrivateIpAddresses", "*")
		deny := p.allow("KeepCodeFromTheNetworkApi", "ec2:*", "*")
		deny["Effect"] = "Deny"
		deny["Condition"] = stack.Object{"ArnLike": stack.Object{
			"lambda:SourceFunctionArn": stack.ARN("lambda", "function:"+f.name()),
		}}
	}
	if size := len(document(p.statements).JSON()); size > maxPolicyBytes {
		return config.Invalid("topics", fmt.Sprintf("are too many for one role, whose policy would take %d bytes "+
			"of IAM's %d; split the pipeline in two", size, maxPolicyBytes))
	}
	b.Add(f.ownID("Role"), stack.Role, stack.Object{
		"AssumeRolePolicyDocument": document([]stack.Object{{
			"Effect": "Allow", "Principal": stack.Object{"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole",
		}}),
		"Policies": []stack.Object{{"PolicyName": "sluice", "PolicyDocument": document(p.statements)}},
	})
	return nil
}

// grantReading covers the secrets and objects that the function read as it started, and their keys.
func (f *lambda) grantReading(p *policy, ownKey string) {
	var secrets, objects, services []string
	for _, id := range f.wholeSecrets {
		secrets = append(secrets, secretARNs(wiring.SecretReference{ID: id})...)
	}
	for _, secret := range f.secrets {
		secrets = append(secrets, secretARNs(secret)...)
	}
	for _, address := range f.objects {
		objects = append(objects, s3ARN(specialInPolicy.ReplaceAllString(strings.TrimPrefix(address, "s3://"), "?")))
	}
	p.allow("ReadSecrets", "secretsmanager:GetSecretValue", secrets...)
	p.allow("ReadConfig", "s3:GetObject", objects...)

	if len(secrets) > 0 {
		services = append(services, "secretsmanager.*.amazonaws.com")
	}
	if len(objects) > 0 || f.way == S3 {
		services = append(services, "s3.*.amazonaws.com")
	}
	// MSK insists on a customer's key for SCRAM. Unless the keys are named, any will do on the way to what is above.
	keys := f.DecryptKeys
	if keys == nil {
		keys = []string{stack.ARN("kms", "key/*")}
	}
	if len(services) > 0 {
		via := stack.Object{"StringLike": stack.Object{"kms:ViaService": services}}
		p.allow("DecryptWhatIsRead", "kms:Decrypt", keys...)["Condition"] = via
	}
	if ownKey != "" {
		p.allow("UseOwnKey", "kms:Decrypt", ownKey)
	}
}

var randomSuffix = regexp.MustCompile(`-[[:alnum:]]{6}$`)

// secretARNs allows for the six characters that Secrets Manager puts after a secret's name.
func secretARNs(secret wiring.SecretReference) []string {
	const suffix = "-??????"
	switch {
	case !strings.HasPrefix(secret.ID, "arn:"):
		return []string{inRegion(secret.Region, "secretsmanager", "secret:"+secret.ID+suffix)}
	case randomSuffix.MatchString(secret.ID):
		return []string{secret.ID}
	default:
		return []string{secret.ID + suffix}
	}
}

// grantKafka covers the function's own calls to an MSK cluster with IAM.
func (f *lambda) grantKafka(p *policy) error {
	l := f.login("producer")
	if l.mechanism != mechanismIAM {
		return nil
	}
	if l.role != "" { // whose own policy decides the rest
		p.allow("AssumeKafkaRole", "sts:AssumeRole", l.role)
		return nil
	}
	written, err := f.writtenTopics()
	if err != nil {
		return err
	}
	const writing = "DescribeTopic DescribeTopicDynamicConfiguration WriteData"
	p.allow("Connect", onKafka("Connect WriteDataIdempotently"), f.Cluster)
	transacts := func(prefix, onGroups string) {
		prefix += notInARN.ReplaceAllString(fmt.Sprintf("%.64s-", f.pipeline.Name), "*")
		p.allow("Transact", onKafka("AlterTransactionalId DescribeTransactionalId"),
			f.inCluster("transactional-id", prefix+"*")...)
		p.allow("KeepPositions", onKafka(onGroups), f.inCluster("group", prefix+"*")...)
	}
	// Kafka shows a hanging transaction only to those who may read its topic.
	switch {
	case f.way == S3:
		p.allow("WriteTopics", onKafka(writing+" ReadData"), f.inCluster("topic", written...)...)
		checkpoints := f.inCluster("topic", loader.CheckpointTopic)
		p.allow("KeepCheckpoints", onKafka(writing+" ReadData CreateTopic"), checkpoints...)
		transacts(loader.IDPrefix, "DescribeGroup")
	case f.way == Kafka && f.pipeline.ExactlyOnce():
		p.allow("WriteTopics", onKafka(writing+" ReadData"), f.inCluster("topic", written...)...)
		transacts(kafka.RelayPrefix, "AlterGroup DescribeGroup")
	default:
		p.allow("WriteTopics", onKafka(writing), f.inCluster("topic", written...)...)
	}
	var creation kafka.CreationSettings
	config.Bind(f.config.Root(), &creation)
	if creation.Enabled && (creation.Partitions != nil || creation.Replicas != nil) {
		p.allow("CreateTopics", onKafka("CreateTopic"), f.inCluster("topic", written...)...)
	}
	if f.way == Kafka && f.usesMSKTrigger() { // to find the records that Lambda passes over
		p.allow("SizeSources", onKafka("DescribeTopicDynamicConfiguration"), f.inCluster("topic", f.sources()...)...)
	}
	if f.way == HTTP { // callers may ask about the topics that they post to
		posted := slices.DeleteFunc(f.sources(), func(topic string) bool { return slices.Contains(written, topic) })
		p.allow("DescribeTopics", onKafka("DescribeTopic"), f.inCluster("topic", posted...)...)
	}
	return nil
}

var notInARN = regexp.MustCompile(`[^\w.-]+`)

// grantGlue covers the converters' calls to AWS Glue Schema Registry.
func (f *lambda) grantGlue(p *policy) {
	var registries, roles []string
	for _, glue := range f.glue {
		if glue.Role.ARN != "" { // whose own policy decides the rest
			roles = append(roles, glue.Role.ARN)
			continue
		}
		registries = append(registries, inRegion(glue.Region, "glue", "registry/"+glue.Name),
			inRegion(glue.Region, "glue", "schema/"+glue.Name+"/*"))
	}
	p.allow("AssumeGlueRole", "sts:AssumeRole", roles...)
	if registries == nil {
		return
	}
	// A call that names a version by its id names no resource.
	byName, byID := "glue:GetSchema glue:GetSchemaByDefinition", "glue:GetSchemaVersion"
	registers := func(name string) bool {
		return strings.HasSuffix(name, ".schemaAutoRegistrationEnabled") && strings.EqualFold(f.text(name), "true")
	}
	if slices.ContainsFunc(f.config.Root().Names(), registers) {
		byName += " glue:CreateSchema glue:RegisterSchemaVersion glue:TagResource"
		byID += " glue:PutSchemaVersionMetadata"
	}
	p.allow("UseGlueRegistry", byName, registries...)
	p.allow("UseGlueVersions", byID, "*")
}

// inRegion is [stack.ARN] for a region that a setting may name.
func inRegion(region, service, resource string) string {
	region = cmp.Or(strings.ReplaceAll(region, standIn, ""), stack.Region)
	return strings.Replace(stack.ARN(service, resource), stack.Region, region, 1)
}
