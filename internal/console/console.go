// Package console is the face of package control that people use in a browser.
//
// Every page is rendered whole on the server, and every action is a form. The script only asks for the same pages again,
// and merges them into the one that is shown.
package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
)

// Config is what a Console is made of.
type Config struct {
	Control *control.Control
	// URL is where people reach the Cloud, and TemporalUI where they reach Temporal's Web UI. Either may be empty.
	URL, TemporalUI    string
	Namespace, Version string
	// MailIsFiled says that mail is written to files, for want of a server to send it through.
	MailIsFiled bool
	// Closing ends when the process stops, and cuts an export short.
	Closing context.Context
	// Others takes the requests for paths that are not the console's, unless they come from a browser.
	Others http.Handler
}

// Console is an http.Handler.
type Console struct {
	Config
	mux      *http.ServeMux
	origins  *http.CrossOriginProtection
	attempts *access.Attempts
	// cookie is the login's, without its value.
	cookie http.Cookie
	trends trends
}

// New returns a Console.
func New(cfg Config) (*Console, error) {
	c := &Console{Config: cfg, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), attempts: access.NewAttempts()}
	// Browsers share cookies between the ports of a host, so each store's has its own name. Lax lets a link in a mail arrive logged in.
	c.cookie = http.Cookie{Name: "sluice-" + cfg.Control.Store.ID()[:8], Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if cfg.URL != "" {
		public, err := url.Parse(cfg.URL)
		if err != nil {
			return nil, err
		}
		if c.cookie.Secure = public.Scheme == "https"; c.cookie.Secure {
			c.cookie.Name = "__Host-" + c.cookie.Name
		}
		if err := c.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil { // a proxy may change the header Host
			return nil, err
		}
	}
	for _, r := range c.routes() {
		c.mux.Handle(r.pattern, c.handler(r))
	}
	c.mux.HandleFunc("GET "+assetPrefix+"{version}/{file}", serveAsset)
	lost := c.handler(route{role: access.Viewer, serve: func(*visit) error { return control.Refuse(control.NotFound, "there is no such page") }})
	c.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "text/html") {
			lost.ServeHTTP(w, r)
		} else {
			c.Others.ServeHTTP(w, r)
		}
	})
	return c, nil
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	c.mux.ServeHTTP(w, r)
}

const (
	timeLimit = 30 * time.Second
	// largestForm is for all but a definition.
	largestForm = 64 << 10
)

func (c *Console) handler(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeLimit)
		defer cancel()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * timeLimit)) // a test's recorder has none
		v := &visit{Request: r, w: w, ctx: ctx, console: c, scripted: r.Header.Get(scriptHeader) != ""}
		err := c.admit(v, route)
		if err == nil {
			err = route.serve(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

var errLoggedOut = denialError{http.StatusUnauthorized, "you are not logged in"}

// admit checks the origin and the role before it reads the form.
func (c *Console) admit(v *visit, route route) error {
	if c.origins.Check(v.Request) != nil {
		return denialError{http.StatusForbidden, "this request came from another site, and was refused"}
	}
	if cookie, absent := v.Cookie(c.cookie.Name); absent == nil {
		caller, err := c.Control.LoggedIn(v.ctx, cookie.Value)
		if err != nil {
			return err
		}
		v.caller, v.login = caller, cookie.Value
		v.ctx = access.WithCaller(v.ctx, caller) // by which control keeps from a viewer what may quote data
	}
	switch {
	case route.role == anybody:
	case v.caller.Email == "":
		return errLoggedOut
	case !v.caller.Role.Includes(route.role):
		return denialError{http.StatusForbidden, "this needs the role " + string(route.role) + ", and yours is " + string(v.caller.Role)}
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, cmp.Or(route.largestForm, largestForm))
	switch err := v.ParseForm(); {
	case errors.As(err, new(*http.MaxBytesError)):
		return denialError{http.StatusRequestEntityTooLarge, "the form is too large"}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return denialError{http.StatusRequestTimeout, "the form did not arrive in time"}
	case err != nil:
		return denialError{http.StatusBadRequest, "the request cannot be read"}
	}
	return nil
}
