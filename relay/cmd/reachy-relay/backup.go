package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/config"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save the store, even while the relay runs",
		Long:    "Saves histories, transcripts, reminders, robots, operators, webhooks and keys as they are at one moment. Keep the file private.",
		Example: "  reachy-relay backup reachy.backup",
		Args:    cobra.ExactArgs(1),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			err := relay.Backup(cmd.Context(), storage, args[0])
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Saved the store in %s.\n", args[0])
			}
			return err
		}),
	}
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE",
		Short:   "Replace the store of a stopped relay with a backup",
		Example: "  reachy-relay restore reachy.backup",
		Args:    cobra.ExactArgs(1),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			kept, err := relay.Restore(storage, args[0])
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Restored the store. Robots and operators that were revoked after the backup must be revoked again.")
			if kept != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "The store that it replaced is kept as %s.\n", kept)
			}
			return nil
		}),
	}
}
