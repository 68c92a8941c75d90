package embedded

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/sdk/client"
)

// defaultUIPort is where `temporal server start-dev` has its Web UI too.
const defaultUIPort = 8233

// ServeUI serves Temporal's Web UI on the loopback address until stop is called.
// A port of 0 means 8233 if it is free, and else any.
func ServeUI(temporalAddress string, port int) (url string, stop func(), err error) {
	handler, err := uiHandler(temporalAddress)
	if err != nil {
		return "", nil, fmt.Errorf("set up Temporal's Web UI: %w", err)
	}
	listener, err := listenForUI(port)
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{
		Handler:           localOnly(http.NewCrossOriginProtection().Handler(handler)),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = server.Serve(listener) }() // it ends only by stop
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}

func listenForUI(port int) (net.Listener, error) {
	listen := func(port int) (net.Listener, error) {
		return new(net.ListenConfig).Listen(context.Background(), "tcp", address(port))
	}
	if port == 0 {
		if listener, err := listen(defaultUIPort); err == nil {
			return listener, nil
		}
	}
	return listen(port)
}

// uiHandler mounts the library's routes. Its own server would exit the process over a busy port, and answer any Host.
func uiHandler(temporalAddress string) (http.Handler, error) {
	settings, err := uiconfig.NewConfigProviderWithRefresh(&uiconfig.Config{
		TemporalGRPCAddress: temporalAddress,
		DefaultNamespace:    client.DefaultNamespace,
		EnableUI:            true,
		DisableNewsFetch:    true,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}
	router := echo.New()
	router.Logger.SetOutput(io.Discard)
	router.Use(middleware.Secure())
	route.SetRenderRoute(router, "/")
	if err := route.SetAPIRoutes(router, settings, nil); err != nil {
		return nil, err
	}
	return router, route.SetUIRoutes(router, "", assets, settings)
}

// localOnly keeps out a web page whose own name has been made to resolve to this machine. The UI has no login.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
			http.Error(w, "Temporal's Web UI has no login, so it answers only as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
