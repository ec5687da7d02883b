package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/localrun/rig/testenv"
)

func TestHelpAndVersionAreWordsToo(t *testing.T) {
	for words, flags := range map[string]string{"help": "--help", "help read": "read --help", "version": "--version"} {
		got, want := testenv.Sluice(t, "", strings.Fields(words)...), testenv.Sluice(t, "", strings.Fields(flags)...)
		if got != want || got.Status != 0 || got.Stdout == "" {
			t.Errorf("sluice %s gave %+v, want %+v", words, got, want)
		}
	}
}

func TestAnEmptyPipelineIsNotTakenInSilence(t *testing.T) {
	const record, problem = `{"email":"kim@example.com"}` + "\n", "cut.properties: has no settings"
	c := newTopicsCluster(t, "")
	worker := testenv.File(t, "worker.properties", "key.converter=StringConverter\n")
	for _, text := range []string{
		"", "\ufeff# Masks the email.\r\n\r\n", "404: Not Found", "ip,email\n192.0.2.1,kim@example.com\n",
		`{"error_code":404,"message":"Connector orders not found"}`, `{"type":"record","name":"Visit","fields":[]}`,
	} {
		cut := testenv.File(t, "cut.properties", text)
		if got := c.want(0, problem, record, "transform", "-p", cut); got != record {
			t.Errorf("got %q", got)
		}
		c.want(0, problem, "", "check", "-p", cut)
		c.want(2, problem, record, "write", "out", "-p", worker, "-p", cut)
		c.want(2, problem, record, "write", "out", "-p", cut)
		c.want(2, problem, "", "load", "s3://drop/", "-p", cut, "-p", "topic=out")
		c.want(2, problem, "", "serve", "--listen", "127.0.0.1:0", "-p", cut, "-p", "topic=out")
		c.want(2, problem, "", "redrive", "dead", "-p", cut, "-p", "name=old")
	}
	if c.TopicInfo("out") != nil {
		t.Error("a record was written")
	}
}

func TestAPipelineMayBeEmptyOnPurpose(t *testing.T) {
	overrides := testenv.File(t, "overrides.properties", "# errors.tolerance=all\n")
	for _, args := range [][]string{
		{"-p", os.DevNull},
		{"-p", testenv.File(t, "p.json", "{}")},
		{"-p", testenv.File(t, "p.properties", "transforms=")},
		{"-p", testenv.File(t, "p.properties", "name=copy"), "-p", overrides},
	} {
		got := testenv.Sluice(t, "{}\n", append([]string{"transform"}, args...)...)
		if got != (testenv.Result{Stdout: "{}\n"}) {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestAMistypedCommandLineShowsTheWay(t *testing.T) {
	file := testenv.File(t, "pipeline.properties", "name=a")
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"check", file}, "For example: sluice check -p pipeline.properties\nSee sluice check --help."},
		{[]string{"run", "-p", file}, "For example: sluice run "},
		{[]string{"geo", "8.8.8.8"}, "For example: sluice geo --db"},
		{[]string{"read", "t", "-c", "localhost:9092"}, "give bootstrap.servers=localhost:9092"},
		{[]string{"deploy"}, "See sluice --help"},
		{[]string{"dev", file}, "name a config with -p FILE"},
		{[]string{"invoke", "kafka", file}, "input with -e FILE"},
		{[]string{"init", file}, "is a file; name a folder"},
	} {
		if got := testenv.Sluice(t, "", c.args...); got.Status != 2 || !strings.Contains(got.Stderr, c.want) {
			t.Errorf("%s: %+v", c.args, got)
		}
	}
}
