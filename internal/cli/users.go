package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
)

func (a *app) userCommand() *cobra.Command {
	var role string
	add := a.storeCommand("add EMAIL --role viewer|operator|admin", "Add a user, or change their role", 1, func(ctx context.Context, args []string) error {
		user, err := a.control.SaveUser(ctx, "", args[0], access.Role(role))
		if err != nil {
			return err
		}
		if !user.HasPassword && !a.json {
			defer a.say("To let them log in to the console: sluice user link %s", user.Email)
		}
		return a.result(user, "%s has the role %s.", user.Email, user.Role)
	})
	add.Flags().StringVar(&role, "role", "", "viewer reads, operator also starts and stops, admin also applies and manages users")
	changeRole := a.storeCommand("role EMAIL viewer|operator|admin", "Change an existing user's role", 2,
		func(ctx context.Context, args []string) error {
			user, err := a.control.ChangeRole(ctx, "", args[0], access.Role(args[1]))
			if err != nil {
				return err
			}
			return a.result(user, "%s has the role %s.", user.Email, user.Role)
		})
	list := a.storeCommand("list", "List the users", 0, func(ctx context.Context, _ []string) error {
		users, err := control.All(func(p control.Page) (control.List[control.User], error) { return a.control.Users(ctx, p) })
		if err != nil {
			return err
		}
		return printRows(a, users, []string{"USER", "ROLE", "ADDED"}, func(u control.User) []string { return []string{u.Email, string(u.Role), localTime(u.AddedAt)} })
	})
	remove := a.storeCommand("remove EMAIL", "Remove a user and their tokens", 1, func(ctx context.Context, args []string) error {
		if err := a.control.RemoveUser(ctx, "", args[0]); err != nil {
			return err
		}
		return a.result(map[string]string{"removed": args[0]}, "Removed %s and their tokens.", args[0])
	})
	link := a.storeCommand("link EMAIL", "Print a one-time link at which a user chooses a password for the console", 1, func(ctx context.Context, args []string) error {
		link, err := a.control.CreateLink(ctx, args[0])
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(link)
		}
		a.say("This link works once, until %s. Whoever has it can log in as %s.", localTime(link.ExpiresAt), link.Email)
		_, err = fmt.Fprintln(a.stdout, link.URL)
		return err
	})
	return group("user", "Manage the people who may use the Cloud", add, changeRole, list, link, remove)
}

func (a *app) tokenCommand() *cobra.Command {
	var pkg string
	create := a.storeCommand("create EMAIL", "Make an API token for a user, and print it this once", 1, func(ctx context.Context, args []string) error {
		token, err := a.control.CreateToken(ctx, args[0], pkg)
		if err != nil {
			return err
		}
		if stored, _ := a.store.Solution(ctx, pkg); pkg != "" && !stored.IsApplied() {
			a.say("No package %s has been applied yet.", pkg)
		}
		if a.json {
			return a.printJSON(token)
		}
		a.say("This is the only time that the token is shown. To revoke it: sluice token revoke %s", token.ID)
		_, err = fmt.Fprintln(a.stdout, token.Secret)
		return err
	})
	create.Flags().StringVar(&pkg, "package", "", "open only this package's services, whatever the user's role")
	create.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("package") && pkg == "" { // an unset shell variable must not give a token that opens everything
			return invalid("--package needs a name")
		}
		return nil
	}
	list := a.storeCommand("list", "List the tokens", 0, func(ctx context.Context, _ []string) error {
		tokens, err := control.All(func(p control.Page) (control.List[control.Token], error) { return a.control.Tokens(ctx, p) })
		if err != nil {
			return err
		}
		return printRows(a, tokens, []string{"ID", "USER", "CREATED", "LAST USED", "PACKAGE"}, func(t control.Token) []string {
			return []string{t.ID, t.Email, localTime(t.CreatedAt), localTime(t.LastUsedAt), t.Package}
		})
	})
	revoke := a.storeCommand("revoke ID", "Revoke a token, by its ID or the token itself", 1, func(ctx context.Context, args []string) error {
		if err := a.control.RevokeToken(ctx, args[0]); err != nil {
			return err
		}
		id := access.TokenID(args[0])
		return a.result(map[string]string{"revoked": id}, "Revoked the token %s.", id)
	})
	return group("token", "Manage API tokens", create, list, revoke)
}
