package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/pail/pail/internal/users"
)

func userCommand() *cobra.Command {
	var file string
	var admin bool
	add := &cobra.Command{
		Use:   "add NAME --users FILE",
		Short: "Add a login, or replace one",
		Long:  "Add a login, or replace one. The password is read from the terminal, or as a line of standard input.",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return addUser(cmd, users.File(file), args[0], admin) },
	}
	addWithVariables(add.Flags(), func(flags *pflag.FlagSet) { flags.StringVar(&file, "users", "", "the `FILE` of logins") })
	add.Flags().BoolVar(&admin, "admin", false, "make the user a superuser, and not a reader; left out, a user who exists stays what it is")
	cmd := &cobra.Command{Use: "user", Short: "Manage logins"}
	cmd.AddCommand(add)
	return cmd
}

func addUser(cmd *cobra.Command, file users.File, name string, admin bool) error {
	if file == "" {
		return errors.New("--users is required")
	}
	if err := users.CheckName(name); err != nil {
		return err
	}
	password, err := readPassword(cmd)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("admin") {
		all, _ := file.Read() // Add reports a failure
		admin = slices.ContainsFunc(all, func(u users.User) bool { return u.Name == name && u.Admin })
	}
	replaced, err := file.Add(name, password, admin)
	if err != nil {
		return err
	}
	verb, role := "Added", "a reader"
	if replaced {
		verb = "Replaced"
	}
	if admin {
		role = "an admin"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s %s, %s, in %s\n", verb, name, role, file)
	return nil
}

func readPassword(cmd *cobra.Command) (string, error) {
	terminal := int(os.Stdin.Fd())
	if !term.IsTerminal(terminal) {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return strings.TrimRight(line, "\r\n"), err
	}
	// In raw mode Ctrl-C is a key, which ends the prompt and lets the terminal be restored.
	state, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, state) }()
	prompt := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, cmd.ErrOrStderr()}, "")
	var typed [2]string
	for i, question := range [...]string{"Password: ", "Again: "} {
		if typed[i], err = prompt.ReadPassword(question); err != nil {
			return "", errors.New("no password was given")
		}
	}
	if typed[0] != typed[1] {
		return "", errors.New("the passwords differ")
	}
	return typed[0], nil
}
