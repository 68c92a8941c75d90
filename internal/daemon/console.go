package daemon

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/sluice/sluice/internal/console"
)

// withConsole puts the console in front of the handler of paths that are nobody's. closing ends when the process stops.
func (p *Process) withConsole(closing context.Context, others http.Handler) (http.Handler, error) {
	c, err := console.New(console.Config{
		Control: p.control, URL: p.Settings.URL, TemporalUI: p.Settings.TemporalUIURL, Namespace: p.Namespace, Version: p.Version,
		MailIsFiled: p.Settings.Mail.IsFiled(), Closing: closing, Others: others,
	})
	if err == nil {
		err = p.Store.SetCloudURL(closing, cmp.Or(p.Settings.URL, localURL(p.Listener.Addr())))
	}
	if err != nil {
		return nil, fmt.Errorf("start the console: %w", err)
	}
	link, err := p.control.FirstLink(closing)
	if err != nil {
		return nil, fmt.Errorf("make the link that creates the admin: %w", err)
	}
	p.FirstLink = link.URL
	p.every(console.SampleEvery, "sample the pools", c.SamplePools)
	return c, nil
}

// localURL returns where a browser on this machine finds a listener.
func localURL(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(tcp.Port)
	}
	return "http://" + address.String()
}
