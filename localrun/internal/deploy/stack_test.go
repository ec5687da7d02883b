package deploy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestThePipelinesDecideTheStack(t *testing.T) {
	s := newProject(t, files{
		"a.properties": "name=a\ntopics=t1,t2,t3,t4,t5\noutput.topic=out.${topic}",
		"b.properties": "name=b\ntopic=b\ns3.bucket=drops\ns3.include=b/**.csv",
		"c.properties": "name=c\ntopic=c\ns3.bucket=drops\ns3.include=c/in box/*\ntopics=t1\noutput.topic=c",
	}).stack()
	functions := []string{"AKafkaFunction", "BS3Function", "CKafkaFunction", "CS3Function"}
	expect(t, "functions", names(s.resources("AWS::Serverless::Function")), functions)
	expect(t, "roles", len(s.resources("AWS::IAM::Role")), len(functions))
	expect(t, "endpoints", s.resources("AWS::Lambda::Url"), object{})
	expect(t, "buckets", len(s.resources("AWS::S3::Bucket")), 1)
	var groups []string
	for id, trigger := range s.triggers() {
		groups = append(groups, groupOf(trigger))
		for _, lossy := range strings.Fields("DestinationConfig MaximumRetryAttempts FunctionResponseTypes") {
			if at(trigger, lossy) != nil || at(trigger, "StartingPosition") != "TRIM_HORIZON" {
				t.Errorf("%s can lose records: %v", id, trigger)
			}
		}
	}
	slices.Sort(groups)
	expect(t, "groups", groups,
		strings.Fields("visits-a-t1 visits-a-t2 visits-a-t3 visits-a-t4 visits-a-t5 visits-c-t1"))
	expect(t, "b's objects", s.grants("BS3Role")["s3:GetObject"], []string{"arn:aws:s3:::drops/b/*"})
	keys := at(s.resources(""), "CFileRule", "EventPattern", "detail", "object", "key")
	expect(t, "c's events", fmt.Sprint(keys), "[map[prefix:c/in]]")
}

func TestGrantsFollowTheRouters(t *testing.T) {
	const router = "transforms=r\ntransforms.r.type=org.apache.kafka.connect.transforms."
	const rename = router + "RegexRouter\ntransforms.r.regex=db\\\\.(.*)\ntransforms.r.replacement=clean-$1\n"
	for _, c := range []struct{ pipeline, environment, want string }{
		{"output.topic=out\nerrors.deadletterqueue.topic.name=dead", "", "out"},
		{"output.topic=out\nerrors.deadletterqueue.topic.name=dead\nerrors.tolerance=all", "", "dead out"},
		{rename, "", "clean-a clean-b"},
		{rename + "output.topic=x.${topic}\ntransforms.r.predicate=p\npredicates=p\n" +
			"predicates.p.type=org.apache.kafka.connect.transforms.predicates.RecordIsTombstone",
			"", "x.clean-a x.clean-b x.db.a x.db.b"},
		{router + "TimestampRouter", "", "db.a-* db.b-*"},
		{"transforms=r\ntransforms.r.type=io.debezium.transforms.outbox.EventRouter\noutput.topic=x.${topic}",
			"", "x.db.a x.db.b x.outbox.event.*"},
		{"transforms=r\ntransforms.r.type=io.confluent.connect.transforms.ExtractTopic$Value",
			"aws.write.topics=shop-*", "shop-*"},
	} {
		p := newProject(t, files{mainFile: "name=a\ntopics=db.a,db.b\n" + c.pipeline, prod: withIAM + c.environment})
		grants := p.stack().grants("KafkaRole")
		topics := func(action string) string {
			return strings.ReplaceAll(strings.Join(grants["kafka-cluster:"+action], " "), topicARN, "")
		}
		expect(t, c.pipeline, topics("WriteData"), c.want)
		expect(t, c.pipeline, topics("ReadData"), "db.a db.b")
	}
}

func TestGlueIsGrantedByRegistry(t *testing.T) {
	const glue = relay + `value.converter=com.amazonaws.services.schemaregistry.kafkaconnect.AWSKafkaAvroConverter
		value.converter.registry.name=shop
		value.converter.region=us-west-2
		`
	const inGlue = "arn:aws:glue:us-west-2:111122223333:"
	own := []string{inGlue + "registry/shop", inGlue + "schema/shop/*"}
	grants := newProject(t, files{mainFile: glue}).stack().grants("KafkaRole")
	expect(t, "finding", grants["glue:GetSchemaByDefinition"], own)
	expect(t, "registering", grants["glue:CreateSchema"], nil)
	p := newProject(t, files{mainFile: glue + "value.converter.schemaAutoRegistrationEnabled=true"})
	expect(t, "registering when asked", p.stack().grants("KafkaRole")["glue:CreateSchema"], own)
}

func TestLeastPrivilege(t *testing.T) {
	for _, environment := range []string{withIAM, scram + onMSK, scram, brokers + onMSK} {
		s := newProject(t, files{mainFile: everyWay, prod: environment}).stack()
		for role := range s.resources("AWS::IAM::Role") {
			for action, resources := range s.grants(role) {
				switch {
				case strings.Contains(action, "*"),
					slices.Contains(resources, "*") && !strings.HasPrefix(action, "ec2:"),
					role != "S3Role" && (strings.HasPrefix(action, "sqs:") || strings.HasPrefix(action, "s3:")),
					role == "HttpRole" && action == "kafka-cluster:ReadData",
					role != "HttpRole" && slices.Contains(resources, "<HttpToken>"):
					t.Errorf("%s may %s on %v", role, action, resources)
				}
			}
		}
	}
}

func TestEachWayToSignIn(t *testing.T) {
	const mutual = brokers + "security.protocol=SSL\naws.secret.arn=" + secret + "\n"
	for environment, want := range map[string]string{
		withIAM:         "",
		brokers + onMSK: "",
		scram + onMSK:   "SASL_SCRAM_512_AUTH",
		mutual + onMSK:  "CLIENT_CERTIFICATE_TLS_AUTH",
		brokers + inVPC: "VPC_SUBNET VPC_SUBNET VPC_SECURITY_GROUP",
		scram + "sasl.mechanism=PLAIN\naws.ca.secret.arn=" + secret: "BASIC_AUTH SERVER_ROOT_CA_CERTIFICATE",
	} {
		s := newProject(t, files{mainFile: relay, prod: environment}).stack()
		trigger, kinds := s.triggers()[names(s.triggers())[0]], []string{}
		for _, access := range list(at(trigger, "SourceAccessConfigurations")) {
			kinds = append(kinds, at(access, "Type").(string))
		}
		expect(t, environment, strings.Join(kinds, " "), want)
		// With no secret Lambda picks IAM on an MSK cluster that has it, whatever the function uses.
		byIAM := at(trigger, "EventSourceArn") != nil && want == ""
		expect(t, "polls by IAM in "+environment, s.grants("KafkaRole")["kafka-cluster:ReadData"] != nil, byIAM)
	}
}

func TestATriggerIsReplacedWhenLambdaCannotUpdateIt(t *testing.T) {
	for change, want := range map[string]struct{ replaced, warned bool }{
		"aws.trigger.batch.size=5\naws.trigger.enabled=false\naws.trigger.pollers.min=1": {},
		"bootstrap.servers=b2:9098,b1:9098":                                              {},
		"pipelines.orders.topics=other":                                                  {replaced: true},
		"aws.trigger.group=connect-${name}":                                              {replaced: true},
		"bootstrap.servers=b3:9098":                                                      {true, true},
		"aws.trigger.start=latest":                                                       {true, true},
	} {
		p := newProject(t, files{mainFile: relay, prod: scram})
		before := names(p.stack().triggers())
		p.write(files{prod: scram + change})
		after := names(p.stack().triggers())
		if replaced := after[0] != before[0]; replaced != want.replaced || p.said("--without-triggers") != want.warned {
			t.Errorf("%s: %v becomes %v, with %q", change, before, after, p.remarks)
		}
	}
}

// everySetting is an environment that says all that one can, for pipelines a to d.
var everySetting = files{
	mainFile:       everyWay,
	"b.properties": "name=b\ntopic=b\ns3.bucket=theirs\ns3.include=logs/**",
	"c.properties": "name=c\ntopic=c\ns3.bucket=by-sns",
	"d.properties": "name=4 größe\ntopics.regex=d-.*\noutput.topic=d\ntopic=d\ns3.bucket=drops\nhttp.auth=iam",
	prod: withIAM + `aws.kms.key.arn=` + key + `
		aws.kms.decrypt.keys=arn:aws:kms:eu-west-1:444455556666:key/0b
		aws.alarm.email=a@example.com
		aws.alarm.idle.minutes=60
		aws.memory.mb=1024
		aws.s3.storage.mb=2048
		aws.http.timeout.seconds=10
		client.id=a$b "quoted" %{x} ${topic}
		pipelines.orders.aws.kafka.memory.mb=2048
		pipelines.orders.aws.kafka.concurrency=5
		pipelines.orders.aws.trigger.group=connect-${name}
		pipelines.orders.aws.trigger.start=2027-01-01T00:00:00Z
		pipelines.orders.aws.trigger.batch.size=500
		pipelines.orders.aws.trigger.batch.seconds=2
		pipelines.orders.aws.trigger.pollers.min=2
		pipelines.orders.aws.trigger.pollers.max=4
		pipelines.orders.aws.trigger.enabled=false
		pipelines.b.aws.bucket.account=444455556666
		pipelines.b.aws.bucket.eventbridge=true
		pipelines.c.aws.bucket.account=444455556666
		pipelines.c.aws.bucket.sns.topic.arn=arn:aws:sns:eu-west-1:444455556666:uploads
		pipelines.4\ größe.aws.trigger.topics=d-1,d-2
		pipelines.4\ größe.aws.msk.vpc.connection.arn=arn:aws:kafka:` + account +
		`:vpc-connection/444455556666/main/0e-1`,
}

func TestAnEnvironmentIsObeyed(t *testing.T) {
	s := newProject(t, everySetting).stack()
	made := s.resources("")
	for id, trigger := range s.triggers() {
		if groupOf(trigger) == "connect-orders" {
			made["Trigger"], made["TriggerAlarm"] = trigger, made[id[:len(id)-8]+"ErrorsAlarm"]
		}
	}
	for path, want := range map[string]string{
		"KafkaFunction MemorySize":                       "2048",
		"KafkaFunction ReservedConcurrentExecutions":     "5",
		"S3Function MemorySize":                          "1024",
		"S3Function EphemeralStorage Size":               "2048",
		"HttpFunction Timeout":                           "10",
		"HttpFunction ReservedConcurrentExecutions":      "20",
		"HttpFunction KmsKeyArn":                         key,
		"FileQueue KmsMasterKeyId":                       key,
		"Trigger Enabled":                                "false",
		"Trigger StartingPositionTimestamp":              "1798761600",
		"Trigger BatchSize":                              "500",
		"Trigger MaximumBatchingWindowInSeconds":         "2",
		"Trigger ProvisionedPollerConfig MaximumPollers": "4",
		"TriggerAlarm Metrics":                           "PollingErrorCount",
		"BFileRule EventPattern account":                 "444455556666",
		"EventsFrom444455556666 Statement Action":        "events:PutEvents",
		"CFileSubscription TopicArn":                     "uploads",
		"CFileQueuePolicy PolicyDocument":                "sns.amazonaws.com",
		"FileRule EventPattern detail-type":              "Object Restore Completed",
		"FileAgeAlarm Metrics":                           "RecordAge",
		"BS3IdleAlarm TreatMissingData":                  "breaching",
		"HttpFunction Environment":                       `client.id=a$b "quoted" %{x} ${topic}`,
	} {
		if got := fmt.Sprint(at(made, strings.Fields(path)...)); !strings.Contains(got, want) {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	expect(t, "buckets", names(s.resources("AWS::S3::Bucket")), []string{"FileBucket"})
	expect(t, "keys", s.grants("BS3Role")["kms:Decrypt"], []string{key, "arn:aws:kms:eu-west-1:444455556666:key/0b"})
}

func TestAnEndpointIsClosed(t *testing.T) {
	s := newProject(t, files{mainFile: everyWay, "b.properties": "name=b\ntopic=b\nhttp.auth=iam"}).stack()
	made, connection := s.resources(""), s.environment("HttpFunction")[0]
	if !strings.Contains(connection, "\nhttp.tokens=\n") || !strings.Contains(connection, "secrets=<HttpToken>") {
		t.Errorf("the endpoint is open, and the function asks for no token: %s", connection)
	}
	expect(t, "b's", at(made, "BHttpUrl", "AuthType"), any("AWS_IAM"))
	permissions := []string{"HttpInvokePermission", "HttpUrlPermission"}
	expect(t, "permissions", names(s.resources("AWS::Lambda::Permission")), permissions)
}

// The steps are those of the changelog: first without triggers, then with them.
func TestTheFirstReleasesStackUpdatesInPlace(t *testing.T) {
	const given = "BootstrapServers=b1:9098,b2:9098 Subnets=subnet-0a,subnet-0b SecurityGroup=sg-0ccccccc " +
		"SourceTopic=in Bucket=drops HttpAuth=TOKEN OutputTopics=out "
	// A change to one of these replaces its resource, or for the token makes a new one.
	replacing := strings.Fields("BucketName QueueName FifoQueue Name GenerateSecretString FunctionName LogGroupName " +
		"TargetFunctionArn Qualifier TopicName EventSourceArn DashboardName RoleName Path")
	for parameters, environment := range map[string]string{
		"MskCluster=" + cluster: withIAM,
		"Authentication=SCRAM-SHA-512 CredentialsSecret=" + secret: scram + inVPC,
	} {
		old := evaluate(t, "testdata/first-release.yaml", given+parameters)
		p := newProject(t, files{mainFile: everyWay, prod: environment})
		for _, p.WithoutTriggers = range []bool{true, false} {
			next := p.stack()
			for _, id := range strings.Fields("FileBucket FileQueue FailedFileQueue FileQueuePolicy FileTrigger " +
				"HttpToken HttpUrl HttpUrlPermission HttpInvokePermission KafkaFunction S3Function HttpFunction " +
				"KafkaLogs S3Logs HttpLogs KafkaRole S3Role HttpRole AlarmTopic Dashboard") {
				expect(t, id+"'s type", next.template.Resources[id].Type, old.template.Resources[id].Type)
				for _, name := range replacing {
					expect(t, id+" "+name, at(next.resources(""), id, name), at(old.resources(""), id, name))
				}
			}
			groups := func(s *deployed) (all []string) {
				for _, trigger := range s.triggers() {
					all = append(all, groupOf(trigger))
				}
				return all
			}
			if p.WithoutTriggers {
				expect(t, "groups", groups(next), nil)
			} else {
				expect(t, "groups", groups(next), groups(old))
			}
		}
	}
}
