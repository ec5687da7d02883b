package dev_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/layers"
	"github.com/sluice/sluice/layers/sample"
	"github.com/sluice/sluice/localrun/internal/dev"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got testenv.Result, status int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, part) {
			t.Errorf("want status %d and %s, got %+v", status, part, got)
		}
	}
}

func TestPlainInput(t *testing.T) {
	dir := starterFolder(t)
	write(t, dir, "pretty.json", "\ufeff{\r\n \"ip\": \"192.0.2.1\",\r\n \"email\": \"\",\r\n \"status\": 1\r\n}\r\n")
	write(t, dir, "list.json", `[{"ip":"","email":"","status":1}, {"ip":"","email":"","status":2}]`)
	write(t, dir, "VISITS 2.CSV", "ip;email;status\r\n192.0.2.1;a;1\r\n")
	for _, c := range []struct {
		function, file string
		records        int
	}{
		{"kafka", dev.StarterJSONLines, 3}, {"kafka", "pretty.json", 1}, {"kafka", "list.json", 2},
		{"s3", dev.StarterJSONLines, 3}, {"s3", "VISITS 2.CSV", 1},
		{"http", dev.StarterJSONLines, 3}, {"http", "pretty.json", 1}, {"http", "VISITS 2.CSV", 1},
	} {
		got := sluiceIn(t, dir, "invoke", c.function, "-e", c.file)
		if got.Status != 0 || strings.Count(got.Stdout, `{"topic":"visits-located"`) != c.records {
			t.Errorf("%v: %+v", c, got)
		}
	}
}

func TestPrintedEventsCanBeInvoked(t *testing.T) {
	dir := starterFolder(t)
	for _, function := range []string{"kafka", "s3", "http"} {
		write(t, dir, "event.json",
			sluiceIn(t, dir, "invoke", function, "-e", dev.StarterJSONLines, "--print-event").Stdout)
		expect(t, sluiceIn(t, dir, "invoke", function, "-e", "event.json"), 0, "Mountain View", "Berlin")
	}
}

func TestGeneratedEventsAndHeaders(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the SAM CLI")
	}
	dir := starterFolder(t)
	generate := func(args ...string) {
		cmd := exec.Command(testenv.Program(t, "sam"), append([]string{"local", "generate-event"}, args...)...)
		cmd.Env = testenv.Env("HOME=" + t.TempDir())
		write(t, dir, "event.json", testenv.Run(t, cmd).Stdout)
	}
	generate("s3", "put", "--key", dev.StarterCSV)
	expect(t, sluiceIn(t, dir, "invoke", "s3", "-e", "event.json"), 0, "London")
	expect(t, sluiceIn(t, dir, "invoke", "s3", "-e", "event.json", "--objects", t.TempDir()), 2, "there is no file")

	generate("apigateway", "aws-proxy", "--path", "topics/visits-located", "--body", `{"ip":"","email":"","status":1}`)
	headers := []string{"-H", "Content-Type: application/json", "-H", "Kafka-Key: from-the-flag"}
	got := sluiceIn(t, dir, append([]string{"invoke", "http", "-e", "event.json"}, headers...)...)
	expect(t, got, 0, `"key":"from-the-flag"`)
}

func TestAProjectsPipelineIsFoundByItsFunction(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.properties", "name=a\ntopics=in\noutput.topic=from-a")
	write(t, dir, "b.properties", "name=b\ntopics=in\noutput.topic=from-b\ntopic=files\ns3.bucket=own")
	input := testenv.File(t, "in.json", "{}")
	expect(t, sluiceIn(t, "", "invoke", "BKafkaFunction", dir, "-e", input), 0, "from-b")
	expect(t, sluiceIn(t, "", "invoke", "s3", dir, "-e", input), 0, `"topic":"files"`)
	expect(t, sluiceIn(t, "", "invoke", "kafka", dir, "-e", input), 2, "a.properties, b.properties")
}

func TestFailures(t *testing.T) {
	dir := starterFolder(t)
	write(t, dir, "strict.properties", "errors.tolerance=none")
	write(t, dir, "bad.json", `{"ip":"","email":"","status":"teapot"}`)
	for _, function := range []string{"kafka", "s3", "http"} {
		expect(t, sluiceIn(t, dir, "invoke", function, "-e", "bad.json", "-p", dev.StarterPipeline, "-p",
			"strict.properties"), 1, "transform cast")
	}
	expect(t, sluiceIn(t, dir, "invoke", "kafka", "-e", filepath.Join(testdata, "s3", "direct.json")), 1,
		"not a Kafka event")
	expect(t, sluiceIn(t, dir, "invoke", "ftp", "-e", "bad.json"), 2, "kafka, s3 or http")
	expect(t, sluiceIn(t, dir, "invoke", "kafka", "-e", "missing.json"), 2, "missing.json")
	expect(t, sluiceIn(t, t.TempDir(), "invoke", "kafka"), 2, "sluice init")
	write(t, dir, "edited.json", "{\n \"eventSource\": \"aws:kafka\",\n \"records\": {},\n}")
	expect(t, sluiceIn(t, dir, "invoke", "kafka", "-e", "edited.json"), 2, "line 4 is not valid JSON")
	write(t, dir, "typo.properties", "transforms.cast.spec=status:integer")
	expect(t, sluiceIn(t, dir, "invoke", "kafka", "-e", "bad.json", "-p", dev.StarterPipeline, "-p", "typo.properties"),
		2, "transforms.cast.spec")
}

func TestTemplateGivesEnvironmentLayerAndTimeout(t *testing.T) {
	project := t.TempDir()
	dir := filepath.Join(project, "pipeline")
	expect(t, sluiceIn(t, project, "init", dir), 0, dev.StarterPipeline)
	write(t, dir, "lambda.properties",
		"transforms.mask.replacement=${env:MASK}\ntransforms.geo.ip2location.bin.path="+layers.DatabasePath)
	write(t, project, "template.yaml", `
Parameters:
  Pipeline: {Default: "pipeline.properties,lambda.properties"}
Globals:
  Function: {Timeout: 60, Environment: {Variables: {SLUICE_PIPELINE: !Ref Pipeline, MASK: global}}}
Resources:
  KafkaFunction:
    Properties: {Environment: {Variables: {MASK: own, OTHER: !Sub "${AWS::Region}"}}}
  S3Function:
    Properties: {Timeout: 1}
`)
	args := []string{"invoke", "kafka", "-e", filepath.Join("pipeline", dev.StarterJSONLines)}
	expect(t, sluiceIn(t, project, args...), 2, "sluice layer")
	expect(t, sluiceIn(t, project, "layer", filepath.Join(dir, sample.FileName), "-o", "layer.zip"), 0, "layer.zip")
	expect(t, sluiceIn(t, project, args...), 0, `\"email\":\"own\"`, "Tokyo")

	write(t, project, "stuck", "#!/bin/sh\nexec "+testenv.Program(t, "sleep")+" 60")
	expect(t, sluiceIn(t, project, "invoke", "s3", "--bootstrap", "stuck"), 1, "timed out after 1s")
}

func TestNamedCluster(t *testing.T) {
	dir, broker := t.TempDir(), testenv.Broker(t)
	if err := testenv.Client(t, broker).ProduceSync(t.Context(),
		&kgo.Record{Topic: "out", Value: []byte("earlier")}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "p.properties", "topic=out\noutput.topic=out")
	write(t, dir, "c.properties", broker.Connection())
	for _, function := range []string{"kafka", "s3", "http"} {
		write(t, dir, "in.json", `{"by":"`+function+`"}`)
		got := sluiceIn(t, dir, "invoke", function, "-e", "in.json", "-p", "p.properties", "-c", "c.properties")
		if got.Status != 0 || strings.Count(got.Stdout, `{"topic":"out"`) != 1 ||
			!strings.Contains(got.Stdout, `\"`+function) {
			t.Errorf("%s: %+v", function, got)
		}
	}
	if got := testenv.Values(t, broker, "out"); len(got) != 4 {
		t.Error(got)
	}
}

func TestAPipelinesOwnClusterIsLeftAlone(t *testing.T) {
	dir, broker := starterFolder(t), testenv.Broker(t)
	write(t, dir, "worker.properties", broker.Connection()+"producer."+broker.Connection()+
		"security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username=u\nsasl.password=p\noutput.value.converter.schema.registry.url=http://127.0.0.1:1")
	expect(t, sluiceIn(t, dir, "invoke", "kafka", "-e", dev.StarterJSONLines, "-p", "worker.properties", "-p",
		dev.StarterPipeline), 0, "Tokyo")
	if broker.TopicInfo("visits-located") != nil {
		t.Error("it wrote to the pipeline's own broker")
	}
}

func TestInstalledCommandNeedsNothingBesideIt(t *testing.T) {
	home := t.TempDir()
	write(t, home, "sluice", string(must(os.ReadFile(testenv.Binary(t, "sluice")))(t)))
	run := func(args ...string) testenv.Result {
		cmd := exec.Command(filepath.Join(home, "sluice"), args...)
		cmd.Dir, cmd.Env = home, []string{"AWS_EC2_METADATA_DISABLED=true"}
		return testenv.Run(t, cmd)
	}
	expect(t, run("--version"), 0, "sluice ")
	expect(t, run("demo"), 0, "Mountain View", "Tokyo", "Berlin", "visits-dead", "200")
	expect(t, run("init"), 0, dev.StarterPipeline)
	expect(t, run("invoke", "s3", "-e", dev.StarterCSV), 0, "London")
	expect(t, run("invoke", "s3", "-e", dev.StarterCSV, "-p", "topic=t", "-c", testenv.Broker(t).Connection()), 0,
		"192.0.2.44")

	write(t, home, dev.StarterCSV, "mine")
	if err := os.Remove(filepath.Join(home, dev.StarterPipeline)); err != nil {
		t.Fatal(err)
	}
	expect(t, run("init"), 2, dev.StarterCSV, "nothing was written")
	if _, err := os.Stat(filepath.Join(home, dev.StarterPipeline)); err == nil ||
		string(must(os.ReadFile(filepath.Join(home, dev.StarterCSV)))(t)) != "mine" {
		t.Error("init wrote all the same")
	}
}

func TestAFileThatIsLeftOutIsExplained(t *testing.T) {
	dir := starterFolder(t)
	write(t, dir, "some.properties", "s3.include=in/**\ns3.exclude=**/*.old")
	args := []string{"invoke", "s3", "-e", dev.StarterCSV, "-p", dev.StarterPipeline, "-p", "some.properties"}
	for key, why := range map[string]string{
		"":            "visits.csv does not match s3.include=in/**; give it another with --key",
		"in/a.old":    "matches s3.exclude=**/*.old",
		"in/_SUCCESS": "a job's marker",
	} {
		expect(t, sluiceIn(t, dir, append(args, "--key", key)...), 0, why)
	}
	if got := sluiceIn(t, dir, append(args, "--key", "in/a.csv")...); strings.Contains(got.Stderr, "nothing was") {
		t.Error(got.Stderr)
	}
}
