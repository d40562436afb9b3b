package main

import "github.com/spf13/cobra"

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "belfry",
		Short:         "Belfry turns events into an inbox, live updates and security notices",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newDevCommand(), newKindsCommand(), newSendCommand(), newNotifyCommand(), newNoticesCommand(), newExplainCommand(), newUnsuppressCommand())
	return root
}
