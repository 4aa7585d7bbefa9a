package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pail/pail/internal/cores"
	"github.com/pail/pail/internal/users"
)

const variablesHelp = "Each flag is also an environment variable: --data-dir is PAIL_DATA_DIR."

type serveOptions struct {
	engineOptions
	listen, http, https    string
	requireTLS             users.TLSRule
	historySize            size
	pprof                  bool
	users, tlsCert, tlsKey string
	maxConnections         int
	logFormat              string
	slowQuery              time.Duration
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:               "serve [LAKE]",
		Short:             "Serve a folder of tables over the PostgreSQL protocol",
		Long:              "Serve a lake over the PostgreSQL protocol. LAKE is a folder, or a URL in s3://, gs://, az:// or abfss://, in which each file or folder is a table.\n\n" + variablesHelp,
		Example:           "  pail serve lake --init catalog.sql\n  pail serve s3://bucket/lake --listen :5433 --users users",
		ValidArgsFunction: completeFolder,
		Args:              cobra.MaximumNArgs(1),
		RunE:              o.run,
	}
	addWithVariables(cmd.Flags(), o.define)
	return cmd
}

func (o *serveOptions) define(flags *pflag.FlagSet) {
	flags.StringVar(&o.listen, "listen", "127.0.0.1:5433", "the `ADDRESS` of the PostgreSQL protocol")
	flags.StringVar(&o.http, "http", "127.0.0.1:9433", "the `ADDRESS` of the query page, /metrics, /healthz and /readyz")
	flags.StringVar(&o.https, "https", "", "an `ADDRESS` that serves the same over TLS")
	o.engineOptions.define(flags)
	flags.StringVar(&o.users, "users", "", "a `FILE` of logins, from pail user add; needed for any address but loopback")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "the PEM `FILE` of the certificate for TLS (default: one that pail makes, if any client needs TLS)")
	flags.StringVar(&o.tlsKey, "tls-key", "", "the PEM `FILE` of its key")
	flags.Var(&o.requireTLS, "require-tls", "which clients need TLS to log in: on, off, or auto for those that are not on loopback")
	flags.Var(&o.historySize, "history-size", "disk, in the data directory, for pail.query_history; 0 keeps none (default: 64MiB)")
	flags.IntVar(&o.maxConnections, "max-connections", 1000, "refuse more than `N` clients at once; 0 is no limit")
	flags.StringVar(&o.logFormat, "log-format", "text", "the `FORMAT` of the log on standard error: text or json")
	flags.DurationVar(&o.slowQuery, "slow-query", 10*time.Second, "log the statements that take this `DURATION` or longer; 0 logs none")
	flags.BoolVar(&o.pprof, "pprof", false, "serve /debug/pprof/ on the HTTP address")
	flags.Lookup("pprof").Hidden = true
}

func (o *serveOptions) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if err := o.complete(args); err != nil {
		return err
	}
	if o.dataDir == "" {
		var err error
		if o.dataDir, err = defaultDataDir(o.lake); err != nil {
			return err
		}
	}
	cores.LeaveSpare(cmp.Or(o.threads, cores.Count()))
	s, err := openServer(ctx, o, o.init)
	if err != nil {
		return err
	}
	return errors.Join(s.run(ctx, cmd.OutOrStdout()), s.engine.Close())
}

// applyServerFlags checks the flags about clients, and sets up the process's log.
func (o *serveOptions) applyServerFlags() error {
	switch {
	case o.maxConnections < 0:
		return errors.New("--max-connections must not be negative")
	case o.slowQuery < 0:
		return errors.New("--slow-query must not be negative")
	case o.logFormat == "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	case o.logFormat == "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	default:
		return fmt.Errorf("--log-format must be text or json, not %q", o.logFormat)
	}
	return nil
}

// loopbackAddress resolves an address, and refuses it if other machines could reach it.
func loopbackAddress(ctx context.Context, flag, address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	ips := []netip.Addr{netip.IPv4Unspecified()}
	if host != "" {
		if ips, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host); err != nil {
			return "", fmt.Errorf("%s: %w", flag, err)
		}
	}
	chosen := ips[0]
	for _, ip := range ips {
		if !ip.IsLoopback() {
			return "", fmt.Errorf("%s %s is not a loopback address: without --users, anyone who reaches it would be trusted", flag, address)
		}
		if ip.Unmap().Is4() {
			chosen = ip.Unmap()
		}
	}
	return net.JoinHostPort(chosen.String(), port), nil
}
