package console

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/sluice/sluice/internal/control"
)

// passwordView is any of the pages that take a password.
type passwordView struct {
	frame
	Email, Next, Problem string
	// First says that the page creates the admin, or on the login page that there is none yet.
	First bool
}

func (passwordView) Shortest() int { return control.ShortestPassword }

var errTooManyAttempts = denialError{http.StatusTooManyRequests, "there have been too many attempts: wait a minute, and try again"}

func (c *Console) loginPage(v *visit) error {
	if v.caller.Email != "" {
		return v.redirect(localPath(v.Form.Get("next")))
	}
	return c.showLogin(v, nil)
}

func (c *Console) showLogin(v *visit, refusal error) error {
	hasAdmin, err := c.Control.Store.HasAdmin(v.ctx)
	if err != nil {
		return err
	}
	view := passwordView{frame: v.frame("Log in", "", still), Email: v.PostForm.Get("email"), Next: localPath(v.Form.Get("next")), First: !hasAdmin}
	return v.showForm("login", view, refusal)
}

// showForm shows a page that takes a password, and why the last try was refused if it was.
func (v *visit) showForm(page string, view passwordView, refusal error) error {
	status := http.StatusOK
	if refusal != nil {
		status, view.Problem = v.explain(refusal)
	}
	if status == http.StatusTooManyRequests {
		v.w.Header().Set("Retry-After", "60")
	}
	return v.render(status, page, "layout", view)
}

func (c *Console) logIn(v *visit) error {
	email, _ := control.Address(v.PostForm.Get("email")) // one that is malformed is like any other that is nobody's
	if !c.attempts.Allow(v.Request, email) {
		return c.showLogin(v, errTooManyAttempts)
	}
	login, err := c.Control.LogIn(v.ctx, email, v.PostForm.Get("password"))
	if err != nil {
		return c.showLogin(v, err)
	}
	c.attempts.Succeeded(v.Request, email)
	return c.enter(v, login, localPath(v.Form.Get("next")))
}

// enter gives the browser a new login, and ends the one that it had.
func (c *Console) enter(v *visit, login, path string) error {
	if v.login != "" {
		if err := c.Control.LogOut(v.ctx, v.login); err != nil {
			return err
		}
	}
	cookie := c.cookie
	if cookie.Value, cookie.MaxAge = login, int(control.LoginLife.Seconds()); login == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, &cookie)
	return v.redirect(path)
}

func (c *Console) logOut(v *visit) error { return c.enter(v, "", "/login") }

// welcomePage leaves the link unused, since mail filters and chat programs open links too.
func (c *Console) welcomePage(v *visit) error { return c.showWelcome(v, nil) }

func (c *Console) showWelcome(v *visit, refusal error) error {
	owner, err := c.Control.LinkOwner(v.ctx, v.PathValue("secret"))
	if err != nil {
		return err
	}
	view := passwordView{frame: v.frame("Welcome", "", still), Email: cmp.Or(owner, v.PostForm.Get("email")), First: owner == ""}
	view.Caller.Email = "" // the link may be another user's
	return v.showForm("welcome", view, refusal)
}

func (c *Console) welcome(v *visit) error {
	login, err := c.Control.UseLink(v.ctx, v.PathValue("secret"), v.PostForm.Get("email"), v.PostForm.Get("password"))
	if err != nil {
		return c.showWelcome(v, err)
	}
	return c.enter(v, login, home)
}

func (c *Console) accountPage(v *visit) error { return showAccount(v, nil) }

func showAccount(v *visit, refusal error) error {
	return v.showForm("account", passwordView{frame: v.frame("Your account", "", still)}, refusal)
}

func (c *Console) changePassword(v *visit) error {
	if !c.attempts.Allow(v.Request, v.caller.Email) {
		return showAccount(v, errTooManyAttempts)
	}
	login, err := c.Control.ChangePassword(v.ctx, v.caller.Email, v.PostForm.Get("current"), v.PostForm.Get("password"))
	if errors.Is(err, control.ErrWrongPassword) {
		return showAccount(v, control.Refuse(control.Invalid, "the current password is wrong"))
	}
	if err != nil {
		return showAccount(v, err)
	}
	c.attempts.Succeeded(v.Request, v.caller.Email)
	return c.enter(v, login, "/account?changed=1")
}
