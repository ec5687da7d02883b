package dev

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/adapters/s3"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/pipeline"
	"github.com/sluice/sluice/localrun/embedded"
	"github.com/sluice/sluice/localrun/internal/deploy"
	"github.com/sluice/sluice/localrun/internal/show"
)

// maxEventBytes is the largest event that Lambda delivers.
const maxEventBytes = 6 << 20

// Invocation is one call of a function.
type Invocation struct {
	Function deploy.Way
	// Bootstrap is the binary to run. It is found if empty.
	Bootstrap  string
	Deployment Deployment
	// Sources without a connection mean embedded services.
	wiring.Sources
	Layer *deploy.Layer

	Input Input
	// Topic and Key go into an event that is built. They default to the pipeline's topic and the input's name.
	Topic, Key string
	// Headers, in lower case, are added to an HTTP event.
	Headers map[string]string
	// Objects is the folder that has the objects that an S3 event names.
	Objects string
	// PrintEvent has Run print the event, and not call the function.
	PrintEvent bool
}

// Run prints the function's reply and then the records that it produced, one a line.
// The function's own log goes to log.
func (v *Invocation) Run(ctx context.Context, out, log io.Writer) error {
	services, err := StartServices(ServiceOptions{})
	if err != nil {
		return err
	}
	defer services.Close()
	sources := v.Sources
	sources.Connection = cmp.Or(v.Connection, services.Connection())
	overrides, err := standIns(ctx, sources, v.Layer, v.Connection == "")
	if err != nil {
		return err
	}
	if overrides != "" { // as a file, since SLUICE_PIPELINE is a list of them
		dir, err := os.MkdirTemp("", "sluice-invoke-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		file := filepath.Join(dir, "stand-ins.json")
		if err := os.WriteFile(file, []byte(overrides), 0o600); err != nil {
			return err
		}
		sources.Pipeline = append(slices.Clip(sources.Pipeline), file)
	}
	setup, err := wiring.Load(ctx, sources)
	if err != nil {
		return err
	}
	var settings pipeline.Settings
	config.Bind(setup.Config.Root(), &settings)
	event, err := v.event(services, settings, bucketOf(setup.Config.Root()))
	if err != nil {
		return err
	}
	if v.PrintEvent {
		_, err := fmt.Fprintf(out, "%s\n", event)
		return err
	}
	if len(event) > maxEventBytes {
		const problem = "the event takes %d bytes, and Lambda delivers at most %d; give less input"
		return fmt.Errorf(problem, len(event), maxEventBytes)
	}

	cluster := setup.Cluster()
	if err := setup.Config.Err(); err != nil {
		return err
	}
	tail, err := NewTail(ctx, cluster, v.watched(settings).MatchString)
	if err != nil {
		return err
	}
	defer tail.Close()
	if err := tail.Skip(ctx); err != nil {
		return err
	}
	failure := v.call(ctx, v.environment(services, sources, setup.AWS), event, out, log)
	if failure != nil && v.Bootstrap == "" { // another binary may have other transforms
		failure = cmp.Or(v.configError(ctx, sources), failure)
	}
	if failure == nil && v.Function == deploy.S3 && !v.Input.IsEvent() {
		tellIfLeftOut(log, setup.Config.Root(), cmp.Or(v.Key, v.Input.Name))
	}
	return errors.Join(failure, PrintRecords(ctx, tail, setup, out))
}

// tellIfLeftOut says why a file gave no records, since the function takes that for a success.
func tellIfLeftOut(log io.Writer, root config.Section, key string) {
	var selection s3.Selection
	config.Bind(root, &selection)
	var why string
	switch {
	case selection.Takes(selection.Bucket, key):
		return
	case selection.Exclude.Match(key):
		why = "matches s3.exclude=" + strings.Join(selection.Exclude, ",")
	case len(selection.Include) > 0 && !selection.Include.Match(key):
		why = "does not match s3.include=" + strings.Join(selection.Include, ",")
	default:
		why = "is that of a job's marker or a temporary copy"
	}
	show.Tell(log, fmt.Sprintf("nothing was loaded, since the key %s %s; give it another with --key", key, why))
}

// configError tells a wrong pipeline from a failed record, which the function's reply does not.
func (v *Invocation) configError(ctx context.Context, sources wiring.Sources) error {
	setup, err := wiring.Load(ctx, sources)
	if err == nil {
		err = v.Function.Try(ctx, setup)
	}
	if !config.IsInvalid(err) {
		return nil
	}
	return err
}

func (v *Invocation) event(services *Services, settings pipeline.Settings, bucket string) ([]byte, error) {
	if len(v.Headers) > 0 && v.Function != deploy.HTTP {
		return nil, config.Invalid("--header", "is only for the HTTP function")
	}
	switch {
	case !v.Input.IsEvent():
	case v.Function == deploy.S3 && v.Connection == "":
		return v.Input.UploadObjects(v.Objects, services.S3)
	default:
		return v.Input.withHeaders(v.Headers)
	}
	if err := v.Input.check(); err != nil {
		return nil, err
	}
	switch v.Function {
	case deploy.Kafka:
		return v.Input.kafkaEvent(cmp.Or(v.Topic, cmp.Or(settings.Topics...), "input"))
	case deploy.HTTP:
		topic := cmp.Or(v.Topic, settings.Topic)
		if topic == "" {
			return nil, config.Invalid("topic", "is not set; set it, or name the topic to post to with --topic")
		}
		return v.Input.httpEvent(topic, v.Headers), nil
	default:
		upload, err := services.S3.Put(bucket, cmp.Or(v.Key, v.Input.Name), v.Input.Data)
		return upload.Event(), err
	}
}

// watched matches the topics whose new records are shown. A real cluster has other
// writers, so there it is only those that the pipeline names.
func (v *Invocation) watched(s pipeline.Settings) *regexp.Regexp {
	if v.Connection == "" {
		return regexp.MustCompile("")
	}
	destination := regexp.QuoteMeta(cmp.Or(v.Topic, s.Topic))
	if v.Function == deploy.Kafka {
		destination = strings.ReplaceAll(regexp.QuoteMeta(s.OutputTopic), regexp.QuoteMeta("${topic}"), ".+")
	}
	return regexp.MustCompile("^(" + destination + "|" + regexp.QuoteMeta(s.DeadLetterTopic) + ")$")
}

// environment is in rising order of rank. As with SAM, the shell overrides the template.
func (v *Invocation) environment(services *Services, sources wiring.Sources, account awsconfig.Loader) []string {
	var env []string
	for name, value := range v.Deployment.Variables {
		env = append(env, name+"="+value)
	}
	env = append(append(env, os.Environ()...),
		"SLUICE_PIPELINE="+strings.Join(sources.Pipeline, ","),
		"SLUICE_CONNECTION="+sources.Connection,
		"AWS_LAMBDA_FUNCTION_NAME=local-"+string(v.Function),
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE="+strconv.Itoa(v.Deployment.MemoryMB),
	)
	embeddedS3 := v.Connection == "" || v.Function == deploy.S3 && !v.Input.IsEvent()
	if embeddedS3 {
		env = append(env, "AWS_ENDPOINT_URL_S3="+services.S3.URL())
	}
	// The embedded S3 takes any credentials, and a real connection may need the user's own.
	if v.Connection == "" || embeddedS3 && !account.IsSetUp() {
		env = append(env, services.S3.Env()...)
	}
	return env
}

// command runs the named bootstrap, or else the one that make build puts beside this
// program. An installed sluice has none, and stands in for it through [deploy.Way.Start].
func (v *Invocation) command(ctx context.Context) (*exec.Cmd, error) {
	if v.Bootstrap != "" {
		return exec.CommandContext(ctx, v.Bootstrap), nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding the function's bootstrap: %w", err)
	}
	if built, err := exec.LookPath(filepath.Join(filepath.Dir(self), string(v.Function), "bootstrap")); err == nil {
		return exec.CommandContext(ctx, built), nil
	}
	return exec.CommandContext(ctx, self, "bootstrap", string(v.Function)), nil
}

func (v *Invocation) call(ctx context.Context, env []string, event []byte, out, log io.Writer) error {
	cmd, err := v.command(ctx)
	if err != nil {
		return err
	}
	cmd.Env, cmd.Stdout, cmd.Stderr = env, log, log
	fmt.Fprintf(log, "Invoking %s, with a timeout of %s\n", cmd, v.Deployment.Timeout)
	f, err := embedded.StartFunction(cmd)
	if err != nil {
		return err
	}
	reply, err := f.Invoke(event, v.Deployment.Timeout)
	f.Stop()
	if failure, ok := errors.AsType[*embedded.FunctionError](err); ok {
		reply, _ = json.Marshal(failure) // it has only plain fields
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n", reply)
	return cmp.Or(err, refusal(reply))
}

// refusal returns the failure in a reply that Lambda takes for a success.
func refusal(reply []byte) error {
	var r struct {
		StatusCode        int
		BatchItemFailures []json.RawMessage
	}
	_ = json.Unmarshal(reply, &r) // any other reply is a success
	switch {
	case r.StatusCode >= 400:
		return fmt.Errorf("the function answered with status %d", r.StatusCode)
	case len(r.BatchItemFailures) > 0:
		return errors.New("the function returned messages to their queue; its log says why")
	}
	return nil
}
