package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/store"
)

var channels = []string{config.RobotChannel, config.ChatChannel}

func pairingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pairing",
		Short: `Let senders in on a channel whose dmPolicy is "pairing"`,
		Example: `  reachy-relay pairing list websocket
  reachy-relay pairing approve desktop-robot 7KQ2MX4B
  reachy-relay pairing revoke websocket alice`,
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list CHANNEL",
		Short: "List waiting requests and approved senders",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), knownChannel),
		RunE:  withStorage(listPairings),
	}, &cobra.Command{
		Use:   "approve CHANNEL CODE",
		Short: "Let in the sender who was given CODE",
		Args:  cobra.MatchAll(cobra.MinimumNArgs(2), knownChannel),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			// A code that was spelt out may be typed with its spaces.
			sender, err := relay.ApprovePairing.Run(cmd.Context(), storage, relay.PairingChange{Channel: args[0], Subject: strings.Join(args[1:], "")})
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Approved %q on %s.\n", sender, args[0])
			}
			return pointTo(err, store.ErrNoSuchCode, "pairing list "+args[0])
		}),
	}, &cobra.Command{
		Use:   "revoke CHANNEL SENDER",
		Short: "Take an approval back",
		Args:  cobra.MatchAll(cobra.ExactArgs(2), knownChannel),
		RunE: withStorage(func(cmd *cobra.Command, storage config.Storage, args []string) error {
			_, err := relay.RevokePairing.Run(cmd.Context(), storage, relay.PairingChange{Channel: args[0], Subject: args[1]})
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Revoked %q on %s.\n", args[1], args[0])
			}
			return pointTo(err, store.ErrNotApproved, "pairing list "+args[0])
		}),
	})
	return cmd
}

func knownChannel(_ *cobra.Command, args []string) error {
	if !slices.Contains(channels, args[0]) {
		return fmt.Errorf("there is no channel %q; there are %s", args[0], strings.Join(channels, " and "))
	}
	return nil
}

func listPairings(cmd *cobra.Command, storage config.Storage, args []string) error {
	pairings, err := relay.ListPairings.Run(cmd.Context(), storage, args[0])
	if err != nil {
		return err
	}
	all := slices.Concat(pairings.Waiting, pairings.Approved)
	if len(all) == 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Nobody is waiting or approved on %s.\n", args[0])
		return nil
	}
	table := newTable(cmd, "SENDER\tSTATE\tCODE\tSINCE")
	for _, p := range all {
		state := "waiting"
		if p.Code == "" {
			state = "approved"
		}
		// Senders choose their own ids, so those are quoted on the way to a terminal.
		fmt.Fprintf(table, "%q\t%s\t%s\t%s\n", p.Sender, state, p.Code, p.Since.Local().Format(time.DateTime))
	}
	return table.Flush()
}
