// Command pipeline runs machine-learning experiments on the integers.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sieveline/sieveline/internal/heap"
)

func main() {
	heap.Prepare()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the run save its work. The second one kills it.
	context.AfterFunc(ctx, stop)
	command, err := newRootCommand().ExecuteContextC(ctx)
	printError(os.Stderr, command, err)
	os.Exit(exitCode(err))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pipeline",
		Short: "Run machine-learning experiments on the integers",
		Long: "Sieveline runs the stages that a pipeline file declares and keeps their results as Parquet.\n" +
			"Start with: pipeline init && pipeline run",
		Version:       build(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(
		newRunCommand(),
		newScheduleCommand(),
		newWorkerCommand(),
		newGraphCommand(),
		newReportCommand(),
		newRunsCommand(),
		newDiffCommand(),
		newShowCommand(),
		newPathCommand(),
		newQueryCommand(),
		newTagCommand(),
		newCopyCommand(),
		newVerifyCommand(),
		newGCCommand(),
		newInitCommand(),
		newSchemaCommand(),
		newVersionCommand(),
	)
	markFailures(root)
	return root
}
