package dev_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/localrun/internal/dev"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

// running is the built sluice dev, in a folder made by sluice init.
type running struct {
	*testing.T
	dir    string
	output *testenv.Log
}

func start(t *testing.T) running { return startIn(t, starterFolder(t)) }

func startIn(t *testing.T, dir string) running {
	r := running{t, dir, new(testenv.Log)}
	cmd := exec.Command(testenv.Binary(t, "sluice"), "dev", "--any-ports")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.dir, testenv.Env(), r.output, r.output
	r.check(cmd.Start())
	t.Cleanup(func() {
		r.check(cmd.Process.Signal(os.Interrupt))
		if err := cmd.Wait(); err != nil {
			t.Error(err, r.output)
		}
	})
	r.await("Ctrl-C")
	return r
}

func (r running) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// await returns the last group of the pattern, once the output has it.
func (r running) await(pattern string) string {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(r.output.String()); match != nil {
			return match[len(match)-1]
		}
	}
	r.Fatalf("no %s in\n%s", pattern, r.output)
	return ""
}

func (r running) edit(name, old, replacement string) {
	r.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	r.check(err)
	r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
}

func (r running) post(address string) {
	r.Helper()
	response, err := http.Post(r.await(`HTTP +(\S+)`)+"/topics/visits-located", "text/csv",
		strings.NewReader("ip,email,status\n"+address+",a@example.com,200"))
	r.check(err)
	r.check(response.Body.Close())
}

func TestWhatItSuggestsWorks(t *testing.T) {
	for program, want := range map[string]string{"kcat": "Berlin", "aws": "São Paulo", "curl": "São Paulo", "cp": "São Paulo"} {
		t.Run(program, func(t *testing.T) {
			path := filepath.Dir(testenv.Program(t, program)) + ":" + os.Getenv("PATH")
			r := start(t)
			cmd := exec.Command("sh", "-c", r.await(`(?m)^  ((?:\S+=x )*`+program+` .*)$`))
			cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + path, "HOME=" + r.dir, "AWS_EC2_METADATA_DISABLED=true"}
			if got := testenv.Run(t, cmd); got.Status != 0 {
				t.Fatal(got)
			}
			r.await(`visits-located/0@\d+  {.*"email":"\*\*\*".*` + want)
		})
	}
}

func TestItsCurlLineProvesWhoCalls(t *testing.T) {
	path := filepath.Dir(testenv.Program(t, "curl")) + ":" + filepath.Dir(testenv.Program(t, "openssl"))
	for name, pipeline := range map[string]string{
		"the starter": "",
		"a token":     "name=a\ntopic=github-events\nhttp.auth=token",
		"real secrets": "name=a\ntopic=github-events\nhttp.auth=signature\nhttp.signature=github\n" +
			"http.signature.secrets=hunter2-hunter2-hunter2\nhttp.tokens=hunter2-hunter2-hunter2",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(dev.Starter{From: "github"}.Write(dir))(t)
			if pipeline != "" {
				write(t, dir, dev.StarterPipeline, pipeline)
			}
			r := startIn(t, dir)
			cmd := exec.Command("sh", "-c", r.await(`(?m)^  (curl .*)$`))
			cmd.Dir, cmd.Env = dir, testenv.Env("PATH="+path+":"+os.Getenv("PATH"),
				"SECRET=hunter2-hunter2-hunter2", "TOKEN=hunter2-hunter2-hunter2")
			expect(t, testenv.Run(t, cmd), 0, `"offset":0`)
			if r.await(`github-events/0@0 .*refs/heads/main`); strings.Contains(r.output.String(), "hunter2") {
				t.Error(r.output)
			}
		})
	}
}

func TestReload(t *testing.T) {
	testenv.Slow(t)
	r := start(t)
	r.edit(dev.StarterPipeline, "replacement=***", "replacement=hidden")
	r.await("Reloaded")
	r.post("192.0.2.1")
	r.await(`"192.0.2.1","email":"hidden"`)

	r.edit(dev.StarterPipeline, "MaskField$", "MaskFeld$")
	r.await(`old one goes on(?s:.*)MaskFeld`)
	r.post("192.0.2.2")
	r.await(`"192.0.2.2","email":"hidden"`)

	r.edit(dev.StarterPipeline, "MaskFeld$", "MaskField$")
	r.await(`(?s)Reloaded.*Reloaded`)
	r.edit(dev.StarterSchema, `"fields": [`, `"fields": [{"name": "site", "type": "string", "default": "www"},`)
	r.await(`(?s)Reloaded.*Reloaded.*Reloaded`)
	r.post("192.0.2.3")
	r.await(`{"site":"www","ip":"192.0.2.3"`)
}

func TestEveryPipelineOfAProjectRuns(t *testing.T) {
	testenv.Slow(t)
	r := start(t)
	add := func(name, text string) { r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600)) }
	add("next.properties", "name=next\ntopics.regex=pos.*\noutput.topic=relayed\ntopic=files\ns3.bucket=own")
	r.await("Reloaded")
	add("hooks.properties", "name=hooks\ntopic=posted\nhttp.auth=token")
	r.await(`(?s)Reloaded.*Reloaded`)
	request,
		err := http.NewRequest(http.MethodPost, r.await(`HTTP +(\S+)`)+"/topics/posted", strings.NewReader(`{"a":1}`))
	r.check(err)
	request.Header = http.Header{"Authorization": {"Bearer " + dev.LocalSecret}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	r.check(err)
	r.check(response.Body.Close())
	r.await(`relayed/0@0  {"a":1}`)
	add("bucket/a.jsonl", `{"a":2}`)
	r.await(`files/0@0  {"a":2}`)
}

func TestFailedWorkWaitsForAMendedPipeline(t *testing.T) {
	testenv.Slow(t)
	r := start(t)
	r.edit(dev.StarterPipeline, "tolerance=all", "tolerance=none")
	r.await("Reloaded")
	client, err := kgo.NewClient(kgo.SeedBrokers(r.await(`Kafka +(\S+)`)), kgo.AllowAutoTopicCreation())
	r.check(err)
	defer client.Close()
	r.check(client.ProduceSync(t.Context(),
		&kgo.Record{Topic: "visits", Value: []byte(`{"ip":"","email":"","status":"kafka"}`)}).FirstErr())
	r.check(os.WriteFile(filepath.Join(r.dir, "bucket", "bad.csv"), []byte("ip,email,status\na,b,file\n"), 0o600))
	r.await("Kafka function failed")
	r.await("S3 function failed")

	r.edit(dev.StarterPipeline, "tolerance=none", "tolerance=all")
	r.await(`visits-dead/0@\d.*kafka.*dead letter`)
	r.await(`visits-dead/0@\d  a,b,file.*dead letter`)
}

func TestHalfWrittenFilesAreNotLoaded(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says whether a file is open for writing")
	}
	r := start(t)
	write := func(name, address string) *os.File {
		file, err := os.Create(filepath.Join(r.dir, "bucket", name))
		r.check(err)
		_, err = file.WriteString("ip,email,status\n" + address + ",a@example.com,2")
		r.check(err)
		return file
	}
	slow := write("a-slow.csv", "192.0.2.1")
	r.check(write("b.csv.crdownload", "192.0.2.2").Close())
	r.check(write("c-whole.csv", "192.0.2.3").Close())
	r.await(`visits-located/0@0  {"ip":"192.0.2.3"`) // the others have been quiet for as long

	_, err := slow.WriteString("00\n")
	r.check(err)
	r.check(slow.Close())
	r.await(`visits-located/0@\d  {"ip":"192.0.2.1"`)
	if got := r.output.String(); strings.Count(got, "visits-located/0@") != 2 ||
		!strings.Contains(got, `"status":200`) {
		t.Error(got)
	}
}
