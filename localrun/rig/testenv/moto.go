package testenv

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"testing"
)

// Moto starts moto's mock of AWS for the length of the test, and returns its endpoint.
func Moto(t testing.TB) (endpoint string) {
	t.Helper()
	moto := exec.CommandContext(t.Context(), Program(t, "moto_server"), "-H", "127.0.0.1", "-p", "0")
	moto.Env = Env()
	log, err := moto.StderrPipe()
	if err == nil {
		err = moto.Start()
	}
	check(t, err)
	t.Cleanup(func() { _ = moto.Wait() })
	for lines := bufio.NewScanner(log); endpoint == "" && lines.Scan(); {
		endpoint = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	if endpoint == "" {
		t.Fatal("moto did not start")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return endpoint
}
