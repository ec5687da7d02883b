package dev_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/layers/sample"
	"github.com/sluice/sluice/localrun/internal/deploy"
	"github.com/sluice/sluice/localrun/internal/dev"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

var samHost = flag.String("sam", "",
	"also run the events with sam local invoke, whose containers reach this machine at this `address`")

var (
	testdata = filepath.Join(testenv.Root(), "testdata", "invoke")
	objects  = filepath.Join(testdata, "objects")
	// recent is a timestamp of the test's own time. Those in the events start with 170.
	recent = regexp.MustCompile(`"timestamp":(17[1-9]|1[89]\d|[2-9]\d\d)\d{10}`)
	// replyHeaders come in any order.
	replyHeaders = regexp.MustCompile(`"headers":{[^}]*},`)
)

// A runner delivers an event to a function that has the starter pipeline, and returns the reply and the records.
type runner func(t *testing.T, f deploy.Way, event string) string

// TestEvents holds each FUNCTION/NAME.json in testdata/invoke against the NAME.want beside it.
func TestEvents(t *testing.T) {
	runners := map[string]runner{"sluice": withSluice, "rie": withEmulator}
	if *samHost != "" {
		runners["sam"] = withSAM
	}
	for name, run := range runners {
		for _, f := range deploy.Ways() {
			events, _ := filepath.Glob(filepath.Join(testdata, string(f), "*.json"))
			if len(events) == 0 {
				t.Errorf("there are no events for %s", f)
			}
			for _, event := range events {
				t.Run(fmt.Sprintf("%s/%s/%s", name, f, filepath.Base(event)), func(t *testing.T) {
					want := must(os.ReadFile(strings.TrimSuffix(event, ".json") + ".want"))(t)
					got := recent.ReplaceAllString(replyHeaders.ReplaceAllString(run(t, f, event), ""),
						`"timestamp":"now"`)
					if diff := cmp.Diff(string(want), got); diff != "" {
						t.Error(diff)
					}
				})
			}
		}
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func starterFolder(t *testing.T) string {
	dir := t.TempDir()
	if err := dev.WriteStarter(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func sluiceIn(t *testing.T, dir string, args ...string) testenv.Result {
	t.Helper()
	if args[0] == "invoke" {
		for _, function := range []string{"kafka", "s3", "http"} {
			testenv.Binary(t, function) // it runs the one that lies beside it, however old
		}
	}
	cmd := exec.Command(testenv.Binary(t, "sluice"), args...)
	cmd.Dir = dir
	return testenv.Run(t, cmd)
}

func withSluice(t *testing.T, f deploy.Way, event string) string {
	bootstrap := testenv.Binary(t, string(f))
	got := sluiceIn(t, starterFolder(t), "invoke", f.LogicalID(), "-e", event, "--objects", objects, "--template",
		filepath.Join(testenv.Root(), "template.yaml"))
	if !strings.Contains(got.Stderr, bootstrap) {
		t.Errorf("it did not run %s:\n%s", bootstrap, got.Stderr)
	}
	return got.Stdout
}

// deployment is the services for a runner that shares no files with the test, so the pipeline is in S3.
type deployment struct{ *dev.Services }

func serve(t *testing.T, event string, options dev.ServiceOptions) deployment {
	services := must(dev.StartServices(options))(t)
	t.Cleanup(services.Close)
	dir := starterFolder(t)
	for _, name := range []string{dev.StarterPipeline, dev.StarterSchema, sample.FileName} {
		data := must(os.ReadFile(filepath.Join(dir, name)))(t)
		must(services.S3.Put("config", name,
			bytes.ReplaceAll(data, []byte("="+sample.FileName), []byte("=s3://config/"+sample.FileName))))(t)
	}
	if _, err := (dev.Input{Data: must(os.ReadFile(event))(t)}).UploadObjects(objects, services.S3); err != nil {
		t.Fatal(err)
	}
	return deployment{services}
}

func (d deployment) variables() []string {
	return append(d.S3.Env(), "SLUICE_PIPELINE=s3://config/"+dev.StarterPipeline, "SLUICE_CONNECTION="+d.Connection())
}

func (d deployment) outcome(t *testing.T, reply string) string {
	setup := must(d.Load(t.Context(), wiring.Sources{}))(t)
	tail := must(dev.NewTail(t.Context(), setup.Cluster(), func(string) bool { return true }))(t)
	defer tail.Close()
	out := bytes.NewBufferString(strings.TrimSpace(reply) + "\n")
	if err := dev.PrintRecords(t.Context(), tail, setup, out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// withEmulator uses AWS's Runtime Interface Emulator.
func withEmulator(t *testing.T, f deploy.Way, event string) string {
	emulator, d := testenv.Program(t, "aws-lambda-rie"), serve(t, event, dev.ServiceOptions{})
	front, back := must(net.Listen("tcp", "127.0.0.1:0"))(t), must(net.Listen("tcp", "127.0.0.1:0"))(t)
	cmd := exec.Command(emulator, "--runtime-interface-emulator-address", front.Addr().String(),
		"--runtime-api-address", back.Addr().String(), testenv.Binary(t, string(f)))
	log := new(testenv.Log)
	cmd.Env, cmd.Stdout, cmd.Stderr = testenv.Env(append(d.variables(), "TMPDIR="+t.TempDir())...), log, log
	front.Close()
	back.Close()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // on which it stops the function too
		_ = cmd.Wait()
	}()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		response, err := http.Post("http://"+front.Addr().String()+"/2015-03-31/functions/function/invocations", "",
			bytes.NewReader(must(os.ReadFile(event))(t)))
		if err == nil {
			defer response.Body.Close()
			return d.outcome(t, string(must(io.ReadAll(response.Body))(t)))
		}
		if time.Now().After(deadline) {
			t.Fatal(err, log)
		}
	}
}

// withSAM uses what sam build made. Its container cannot reach loopback, so the services are offered at samHost.
func withSAM(t *testing.T, f deploy.Way, event string) string {
	listen := func(string, string) (net.Listener, error) { return net.Listen("tcp", net.JoinHostPort(*samHost, "0")) }
	d := serve(t, event, dev.ServiceOptions{Broker: []kfake.Opt{kfake.ListenFn(listen)}})
	var moves []string
	for _, address := range []string{d.Registry.URL(), d.S3.URL()} {
		proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(must(url.Parse(address))(t)))
		proxy.Listener.Close()
		proxy.Listener = must(listen("", ""))(t)
		proxy.Start()
		defer proxy.Close()
		moves = append(moves, address, proxy.URL)
	}
	variables := map[string]string{}
	for _, pair := range d.variables() {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = strings.NewReplacer(moves...).Replace(value)
	}

	// SAM passes only the variables that a template declares, so this is the built one with ours.
	built := filepath.Join(testenv.Root(), ".aws-sam", "build")
	var template map[string]any
	if err := yaml.Unmarshal(must(os.ReadFile(filepath.Join(built, "template.yaml")))(t), &template); err != nil {
		t.Fatal(err)
	}
	properties := template["Resources"].(map[string]any)[f.LogicalID()].(map[string]any)["Properties"].(map[string]any)
	properties["Environment"] = map[string]any{"Variables": variables}
	changed := filepath.Join(built, "invoke-test.json")
	if err := os.WriteFile(changed, must(json.Marshal(template))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	defer os.Remove(changed)

	cmd := exec.Command(testenv.Program(t, "sam"), "local", "invoke", f.LogicalID(), "--template", changed, "--event",
		event,
		"--parameter-overrides", "Bucket="+dev.Bucket+" BootstrapServers="+d.Broker.Address())
	cmd.Env = append(os.Environ(), d.S3.Env()...)
	got := testenv.Run(t, cmd)
	t.Log(got.Stderr)
	return d.outcome(t, got.Stdout)
}
