package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/localrun/internal/dev"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

var (
	fencedBlock    = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	fileInfo       = regexp.MustCompile(`\bfile=(\S+)`)
	example        = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?:[^$\n].*|\$\S.*|)\n)*)`)
	outsideProgram = regexp.MustCompile(`(?:^|[|;&(] *)(kcat|jq|curl|aws|openssl|keytool|zip|unzip) `)
	trailingSpace  = regexp.MustCompile(`(?m)[ \t\r]+$`)
	codeSpan       = regexp.MustCompile("`[^`\n]*`")
	link           = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]*))?\)`)
	heading        = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor    = regexp.MustCompile(`[^\pL\pN _-]`)
)

// eachPage runs test on the README and on every page of the docs.
func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	for _, folder := range []string{".", "docs", "docs/guides"} {
		pages, _ := filepath.Glob(filepath.Join(testenv.Root(), folder, "*.md")) // the pattern is right
		for _, path := range pages {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				test(t, path, read(t, path))
			})
		}
	}
}

// TestDocs runs the commands of each console block in a folder made by sluice init,
// and compares what they print. A block marked file=NAME is written there first.
func TestDocs(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		dir := t.TempDir()
		if err := dev.WriteStarter(dir); err != nil {
			t.Fatal(err)
		}
		env := readersEnvironment(t)
		for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
			info, body := block[1], block[2]
			if name := fileInfo.FindStringSubmatch(info); name != nil {
				write(t, filepath.Join(dir, name[1]), body)
			}
			if info != "console" {
				continue
			}
			if !strings.HasPrefix(body, "$ ") {
				t.Errorf("a console block must start with a command:\n%s", body)
			}
			for _, e := range example.FindAllStringSubmatch(body, -1) {
				if folder, moves := strings.CutPrefix(e[1], "cd "); moves && !strings.Contains(folder, " ") {
					dir = filepath.Join(dir, folder)
				} else {
					runExample(t, dir, env, e[1], e[2])
				}
			}
		}
	})
}

// readersEnvironment has sluice on the PATH, and a fresh cluster as the connection "local".
func readersEnvironment(t *testing.T) []string {
	home := t.TempDir()
	registry := testenv.Registry(t)
	connection := testenv.Broker(t).Connection() + registry.Connection() + registry.GlueConnection()
	for _, configDir := range []string{".config", "Library/Application Support"} {
		write(t, filepath.Join(home, configDir, "sluice", "local.properties"), connection)
	}
	for _, function := range []string{"kafka", "s3", "http"} {
		testenv.Binary(t, function) // sluice invoke runs the one that lies beside it, however old
	}
	tools := filepath.Join(testenv.Root(), ".tools", "bin")
	path := []string{filepath.Dir(testenv.Binary(t, "sluice")), tools, os.Getenv("PATH")}
	return testenv.Env("HOME="+home, "TZ=UTC", "PATH="+strings.Join(path, string(os.PathListSeparator)))
}

// goEnvironment lets a reader's build use this machine's caches. It goes without a profile, which takes minutes.
func goEnvironment(t *testing.T) (env []string) {
	if testing.Short() {
		t.Skip("builds the functions")
	}
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOTOOLCHAIN", "GOPROXY"}
	for i, value := range lines(t, "go", append([]string{"env"}, names...)...) {
		env = append(env, names[i]+"="+value)
	}
	return append(env, "GOFLAGS=-pgo=off")
}

// packaging has one page compile the functions, and the others find them in Go's cache.
var packaging sync.Mutex

func runExample(t *testing.T, dir string, env []string, command, want string) {
	t.Helper()
	for _, program := range outsideProgram.FindAllStringSubmatch(command, -1) {
		testenv.Program(t, program[1])
	}
	limit := time.Minute
	if strings.Contains(command, "sluice package") {
		limit, env = 15*time.Minute, slices.Concat(env, goEnvironment(t))
		packaging.Lock()
		defer packaging.Unlock()
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Program(t, "bash"), "-c", "exec 2>&1; "+command)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	got := testenv.Run(t, cmd)
	if !matches(want, got.Stdout) || got.Status != 0 && got.Stdout == "" {
		t.Errorf("$ %s\nended with status %d, and printed\n%s\nwhere the page has\n%s",
			command, got.Status, got.Stdout, want)
	}
}

// matches reports whether got is want, in which ... stands for any part of a line or, alone, for any lines.
func matches(want, got string) bool {
	tidy := func(text string) string {
		return strings.TrimRight(trailingSpace.ReplaceAllString(text, ""), "\n") + "\n"
	}
	pattern := `\A`
	for line := range strings.Lines(tidy(want)) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`)
		}
	}
	return regexp.MustCompile(pattern + `\z`).MatchString(tidy(got))
}

func TestElision(t *testing.T) {
	for _, c := range []struct {
		want, got string
		match     bool
	}{
		{"a\nb\n", "a \nb", true},
		{"a\n", "a\nb\n", false},
		{"", "a\n", false},
		{"a.c\n", "abc\n", false},
		{"took ... ms\n", "took 3 ms\n", true},
		{"a...b\n", "a\nb\n", false},
		{"a\n...\nz\n", "a\nb\nc\nz\n", true},
		{"a\n...\nz\n", "a\nb\n", false},
	} {
		if matches(c.want, c.got) != c.match {
			t.Errorf("matches(%q, %q) is %t", c.want, c.got, !c.match)
		}
	}
}

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(text, ""), "")
		for _, l := range link.FindAllStringSubmatch(prose, -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			_, err := os.Stat(target)
			if err == nil && l[2] != "" && !slices.Contains(anchors(read(t, target)), l[2]) {
				err = fmt.Errorf("%s has no such heading", filepath.Base(target))
			}
			if err != nil {
				t.Errorf("%s: %v", l[0], err)
			}
		}
	})
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	for _, h := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
