package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"

	"github.com/sluice/sluice/adapters/function"
	"github.com/sluice/sluice/localrun/internal/deploy"
	"github.com/sluice/sluice/localrun/internal/dev"
)

// projectFlags name what a deployment would hold.
type projectFlags struct {
	Template string `type:"existingfile" placeholder:"FILE" help:"A SAM template. The default is template.yaml, if it has the function."`
	Layer    string `type:"path" placeholder:"FILE" help:"The layer, or the database, that stands at /opt/geo. The default is layer.zip."`
}

// enter moves into the project, and reads the template. It returns the pipeline that is named, or
// that the shell or the template gives, or else none. Close the layer when done.
func (f projectFlags) enter(dir, id string, named []string) (dev.Deployment, []string, *deploy.Layer, error) {
	if err := os.Chdir(dir); err != nil {
		const problem = "%s must be a project's folder (%w); name a config with -p FILE, and invoke's input with -e FILE"
		return dev.Deployment{}, nil, nil, misuse{fmt.Errorf(problem, dir, errors.Unwrap(err))}
	}
	file, err := filepath.Abs(cmp.Or(f.Layer, deploy.DefaultLayer))
	layer := &deploy.Layer{Files: []string{file}}
	if _, err := dev.ReadTemplate(deploy.Template, id); f.Template == "" && err == nil { // it may be another stack's
		f.Template = deploy.Template
	}
	d, wrong := dev.ReadTemplate(f.Template, id)
	if wrong != nil {
		return d, nil, nil, misuse{wrong}
	}
	if shell := os.Getenv("SLUICE_PIPELINE"); len(named) == 0 && shell != "" {
		named = function.PipelineSources(shell)
	}
	if len(named) > 0 {
		return d, named, layer, err
	}
	if beside := filepath.Join(filepath.Dir(f.Template), "pipeline"); f.Template != "" && pathExists(beside) {
		err = errors.Join(err, os.Chdir(beside))
	}
	if deployed := d.Variables["SLUICE_PIPELINE"]; deployed != dev.StarterPipeline {
		named = function.PipelineSources(deployed)
	}
	return d, named, layer, err
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// exitStatus is the status of a command that has said what went wrong.
type exitStatus int

func (exitStatus) Error() string { return "the project's own command failed" }

// handOver runs the command line with the project's own command, if it has one and this is not it.
func handOver(ctx context.Context, a *app, dir string) (handed bool, _ error) {
	if build, _ := debug.ReadBuildInfo(); !deploy.HasModule(dir) || build.Main.Path != function.Module {
		return false, nil
	}
	scratch, err := os.MkdirTemp("", "sluice-command-")
	if err != nil {
		return true, err
	}
	defer os.RemoveAll(scratch)
	own := filepath.Join(scratch, "sluice.exe") // Windows needs the extension, and others do not mind
	if _, err := deploy.Go(ctx, dir, nil, "build", "-buildvcs=false", "-o", own, deploy.OwnCommand); err != nil {
		return true, misuse{err}
	}
	cmd := exec.CommandContext(ctx, own, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err = cmd.Run(); cmd.ProcessState == nil {
		return true, err
	} else if !cmd.ProcessState.Success() {
		return true, exitStatus(max(cmd.ProcessState.ExitCode(), statusFailed))
	}
	return true, nil
}
