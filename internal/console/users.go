package console

import (
	"net/http"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
)

type usersView struct {
	frame
	control.List[control.User]
	// Tokens are by their user's email.
	Tokens   map[string][]control.Token
	Packages []string
	// Link and Token have just been made, if they are set, and are shown this once.
	Link  *control.Link
	Token *control.Token
	// Problem says why somebody was not added.
	Problem string
}

func (usersView) Roles() []access.Role { return access.Roles }

func (c *Console) usersPage(v *visit) error { return c.showUsers(v, http.StatusOK, usersView{}) }

func (c *Console) showUsers(v *visit, status int, view usersView) (err error) {
	view.frame, view.Tokens = v.frame("Users", "/users", calm), map[string][]control.Token{}
	if v.Method == http.MethodPost {
		view.Address = "/users"
	}
	if view.List, err = c.Control.Users(v.ctx, v.page(rowsOnPage)); err != nil {
		return err
	}
	for token, err := range control.Each(func(p control.Page) (control.List[control.Token], error) { return c.Control.Tokens(v.ctx, p) }) {
		if err != nil {
			return err
		}
		view.Tokens[token.Email] = append(view.Tokens[token.Email], token)
	}
	if view.Packages, err = c.Control.PackageNames(v.ctx); err != nil {
		return err
	}
	return v.render(status, "users", "layout", view)
}

func (c *Console) addUser(v *visit) error {
	if err := c.saveNewUser(v); err != nil {
		status, words := v.explain(err)
		return c.showUsers(v, status, usersView{Problem: words})
	}
	return c.createLink(v)
}

// saveNewUser leaves somebody who is there as they are, so that a slip of the keyboard cannot change a role.
func (c *Console) saveNewUser(v *visit) error {
	email, err := control.Address(v.PostForm.Get("email"))
	if err != nil {
		return err
	}
	if _, absent := c.Control.Store.User(v.ctx, email); absent == nil {
		return control.Refuse(control.WrongState, "there is a user %s already", email)
	}
	_, err = c.Control.SaveUser(v.ctx, v.caller.Email, email, access.Role(v.PostForm.Get("role")))
	return err
}

func (c *Console) changeRole(v *visit) error {
	user, err := c.Control.ChangeRole(v.ctx, v.caller.Email, v.PostForm.Get("email"), access.Role(v.PostForm.Get("role")))
	return v.done(err, "%s has the role %s.", user.Email, user.Role)
}

func (c *Console) removeUser(v *visit) error {
	email := v.PostForm.Get("email")
	return v.done(c.Control.RemoveUser(v.ctx, v.caller.Email, email), "Removed %s and their tokens.", email)
}

func (c *Console) createLink(v *visit) error {
	link, err := c.Control.CreateLink(v.ctx, v.PostForm.Get("email"))
	if err != nil {
		return err
	}
	if origin := v.Header.Get("Origin"); c.URL == "" && origin != "" { // which admit has checked, and which the admin can reach
		link.URL = origin + link.Path
	}
	return c.showUsers(v, http.StatusOK, usersView{Link: &link})
}

func (c *Console) createToken(v *visit) error {
	token, err := c.Control.CreateToken(v.ctx, v.PostForm.Get("email"), v.PostForm.Get("package"))
	if err != nil {
		return err
	}
	return c.showUsers(v, http.StatusOK, usersView{Token: &token})
}

func (c *Console) revokeToken(v *visit) error {
	return v.done(c.Control.RevokeToken(v.ctx, v.PostForm.Get("id")), "Revoked the token.")
}
