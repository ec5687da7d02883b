package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

// maxVariableBytes is Lambda's limit for a function's environment.
const maxVariableBytes = 4096

// lambda is one pipeline's function for one way in.
type lambda struct {
	Settings
	*rehearsal
	way  Way
	file string
	// slug is the pipeline's name as it stands in AWS's names, or "" for the main pipeline.
	slug string

	archive    archive
	usesLayer  bool
	connection properties
	// wholeSecrets are the ARNs in connection.secrets.
	wholeSecrets []string
	// makesToken is whether the stack generates the endpoint's token.
	makesToken bool
}

// packedFile names the pipeline in the function's zip, where YAML has become JSON.
func (f *lambda) packedFile() string {
	if strings.HasPrefix(strings.ToLower(filepath.Ext(f.file)), ".y") {
		return f.file + ".json"
	}
	return f.file
}

// text returns the value of one of the pipeline's or the connection's properties.
func (f *lambda) text(property string) string {
	value, _ := f.config.Root().Lookup(property)
	return value
}

// newFunction tries a function's start, and gathers what it needs.
func (p *project) newFunction(ctx context.Context, source wiring.ProjectFile, way Way) (*lambda, error) {
	f := &lambda{Settings: defaults(way), way: way, file: source.File, archive: archive{}}
	if !isMain(source.File) {
		f.slug = slugOf(source.Name)
	}
	if wiring.IsText(f.file) || strings.ContainsAny(f.file, ","+stack.Mark) {
		return nil, config.Invalid("its name", "cannot be given to a function; leave out any , or =")
	}
	values, connection := p.propertiesOf(source)
	all := merged(values, connection)
	auth := strings.ToLower(strings.TrimSpace(all["http.auth"]))
	if way == HTTP && auth != "iam" {
		f.Concurrency = anonymousConcurrency
	}
	f.Settings = p.env.settings(f.Settings, source.Name, way)
	f.makesToken = way == HTTP && auth == "token" && !all.has("http.tokens")
	f.wholeSecrets = config.SplitList(connection[wiring.SecretsProperty] + "," + f.Secret + "," + f.CASecret)
	delete(connection, wiring.SecretsProperty)

	var err error
	if f.rehearsal, err = p.rehearse(ctx, way, values, merged(connection, f.standIns(all))); err != nil {
		return nil, err
	}
	layer := maps.Clone(p.databases)
	moved, err := f.sortFiles(f.archive, layer)
	if err != nil {
		return nil, err
	}
	p.databases = layer
	f.usesLayer = len(moved) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(f.files)), filepath.IsAbs)
	f.connection = f.inUse(connection, moved)
	f.archive[f.packedFile()] = member{data: f.inUse(values, moved).encode(f.packedFile())}
	return f, f.checkConnection()
}

// propertiesOf returns a pipeline's properties and its connection's, with no name in both.
func (p *project) propertiesOf(source wiring.ProjectFile) (values, connection properties) {
	overrides := p.env.overrides[source.Name]
	values, connection = merged(source.Values, overrides), maps.Clone(p.env.connection)
	for name := range p.env.connection {
		if _, overridden := overrides[name]; overridden {
			connection[name] = overrides[name]
		}
		delete(values, name)
	}
	return values, connection
}

func merged(weaker, stronger properties) properties {
	all := properties{}
	maps.Copy(all, weaker)
	maps.Copy(all, stronger)
	return all
}

// standIns are for what the secrets in the function's connection will hold.
func (f *lambda) standIns(all properties) properties {
	held := properties{}
	signsIn := strings.HasPrefix(strings.ToUpper(strings.TrimSpace(all["security.protocol"])), "SASL")
	if len(f.wholeSecrets) > 0 && signsIn {
		held["sasl.username"], held["sasl.password"] = standIn, standIn
	}
	if f.makesToken {
		held["http.tokens"] = standIn
	}
	return held
}

// inUse leaves out what the function never reads, such as the password of a connector's own database.
func (f *lambda) inUse(values, moved properties) properties {
	kept := properties{}
	for name, value := range values {
		if !slices.Contains(f.unread, name) {
			kept[name] = strings.TrimSpace(value)
		}
		if to, ok := moved[name]; ok {
			kept[name] = to
		}
	}
	return kept
}

// variables returns the function's environment, which names secrets and holds none.
func (f *lambda) variables() (stack.Object, error) {
	connection, secrets := maps.Clone(f.connection), f.wholeSecrets
	if f.makesToken {
		// The empty http.tokens is an error, so a secret that has lost that key shuts the endpoint.
		connection["http.tokens"], secrets = "", append(slices.Clip(secrets), stack.Ref(f.ownID("Token")))
	}
	text := string(connection.encode(""))
	if len(secrets) > 0 {
		text += wiring.SecretsProperty + "=" + strings.Join(secrets, ",") + "\n"
	}
	const namesAndARN = 256
	if size := len(text) + len(f.file) + namesAndARN; size > maxVariableBytes {
		return nil, config.Invalid("the connection", fmt.Sprintf("takes %d bytes, and a function's variables have %d; "+
			"put certificates in a file or a secret", size, maxVariableBytes))
	}
	return stack.Object{"SLUICE_PIPELINE": f.packedFile(), "SLUICE_CONNECTION": text}, nil
}

// addFunction adds the function, with its log group, role, triggers and alarms.
func (b *builder) addFunction(f *lambda) error {
	variables, err := f.variables()
	if err != nil {
		return err
	}
	properties := stack.Object{
		"FunctionName": f.name(), "CodeUri": f.zip(), "Handler": bootstrap,
		"Runtime": runtimeName, "Architectures": []string{architecture},
		"MemorySize": f.MemoryMB, "Timeout": f.Seconds, "EphemeralStorage": stack.Object{"Size": f.StorageMB},
		"Role":          stack.Ref(f.ownID("Role.Arn")),
		"LoggingConfig": stack.Object{"LogGroup": stack.Ref(f.ownID("Logs"))},
		"Environment":   stack.Object{"Variables": variables},
	}
	if f.usesLayer {
		properties["Layers"] = []string{stack.Ref(layerID)}
	}
	if len(f.Subnets) > 0 { // the trigger polls over a network of its own, but producing needs this one
		properties["VpcConfig"] = stack.Object{"SubnetIds": f.Subnets, "SecurityGroupIds": f.SecurityGroups}
	}
	if f.Concurrency > 0 && f.way != S3 { // whose queue is capped instead, so that no try is spent on a throttle
		properties["ReservedConcurrentExecutions"] = f.Concurrency
	}
	b.Add(f.ownID("Function"), stack.Function, b.withKey(properties, "KmsKeyArn"))
	logs := stack.Object{"LogGroupName": f.logGroup(), "RetentionInDays": f.LogDays}
	b.Add(f.ownID("Logs"), stack.LogGroup, b.withKey(logs, "KmsKeyId"))

	grants := new(policy)
	add := map[Way]func(*lambda, *policy) error{Kafka: b.addTopicTriggers, S3: b.addFileTrigger, HTTP: b.addEndpoint}
	if err := errors.Join(add[f.way](f, grants), b.addRole(f, grants)); err != nil {
		return err
	}
	b.addAlarms(f)
	return nil
}
