package deploy

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

// id returns the logical id of one of the pipeline's resources.
func (f *lambda) id(resource string) string { return camel(f.slug) + resource }

// ownID returns the logical id of one of the function's resources.
func (f *lambda) ownID(resource string) string { return f.id(camel(string(f.way)) + resource) }

// label tells the function from the stack's others.
func (f *lambda) label() string { return strings.TrimPrefix(f.slug+"-"+string(f.way), "-") }

func (f *lambda) name() string { return stack.Name + "-" + f.label() }

func (f *lambda) logGroup() string { return "/sluice/" + stack.Name + "/" + f.label() }

func (f *lambda) zip() string { return "function-" + f.label() + ".zip" }

// PipelineOf returns the file of the pipeline that a logical id means: the one that it names, or
// else the main pipeline, or else the only one that declares the way in.
func PipelineOf(dir, id string, way Way) (string, error) {
	const unnamed = "pipeline.properties" // which is in no project, but can be tried
	if id == way.LogicalID() && exists(filepath.Join(dir, unnamed)) {
		return unnamed, nil
	}
	sources, err := wiring.Project(dir)
	if err != nil {
		return "", err
	}
	var files, declaring []string
	for _, source := range sources {
		if camel(slugOf(source.Name))+way.LogicalID() == id || isMain(source.File) && id == way.LogicalID() {
			return source.File, nil
		}
		if files = append(files, source.File); way.declaredBy(source.Values) || len(sources) == 1 {
			declaring = append(declaring, source.File)
		}
	}
	if len(declaring) != 1 || id != way.LogicalID() {
		return "", config.Invalid("-p", "must say which pipeline to run: "+strings.Join(files, ", "))
	}
	return declaring[0], nil
}

// isMain reports whether a file is the project's main pipeline, whose resources have no prefix.
func isMain(file string) bool { return strings.TrimSuffix(file, filepath.Ext(file)) == "pipeline" }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slugOf makes a name fit for AWS. One that loses letters on the way gains a digest.
func slugOf(name string) string {
	const longest = 30 // of the 64 in a function's name
	slug := strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if len(slug) != len(name) || len(slug) > longest {
		slug = strings.Trim(fmt.Sprintf("%.*s", longest-7, slug), "-") + "-" + digest(name)[:6]
	}
	if slug[0] < 'a' { // Terraform's names start with a letter
		slug = "p" + slug
	}
	return slug
}

func camel(slug string) (id string) {
	for word := range strings.FieldsFuncSeq(slug, func(r rune) bool { return r == '-' }) {
		id += strings.ToUpper(word[:1]) + word[1:]
	}
	return id
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}
