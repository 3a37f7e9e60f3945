package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/command"
)

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// report prints value under --json, and else a line of text.
func report(cmd *cobra.Command, value any, text string) error {
	if wantsJSON(cmd) {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(value)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

var breaks = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine keeps what a robot, a model or a user wrote from passing for another line or column.
func oneLine(text string) string { return breaks.Replace(command.Printable(text)) }

// newTable starts columns on standard output, whose cells end with tabs.
func newTable(cmd *cobra.Command, header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}
