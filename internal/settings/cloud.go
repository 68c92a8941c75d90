package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/definition"
)

// Cloud is the settings that only sluice serve uses.
type Cloud struct {
	// URL is where people reach the Cloud, for links. It may be empty, and has no final slash.
	URL string
	// TemporalUIURL is the same for an outside cluster's Web UI.
	TemporalUIURL string
	// TemporalUIPort is the embedded Web UI's port. 0 means 8233 if it is free, and else any.
	TemporalUIPort int
	// WebhookURL gets the notices' events, signed with WebhookSecret if there is one.
	WebhookURL, WebhookSecret string
	// KeepHistory is how long runs are kept. 0 means for ever.
	KeepHistory time.Duration
	// AgentSilence is how long an Agent may be down before the owners of its Solutions are told.
	AgentSilence time.Duration
}

func loadCloud() (c Cloud, err error) {
	for variable, into := range map[string]*string{"SLUICE_URL": &c.URL, "SLUICE_TEMPORAL_UI_URL": &c.TemporalUIURL, "SLUICE_WEBHOOK_URL": &c.WebhookURL} {
		*into = os.Getenv(variable)
		if parsed, err := url.Parse(*into); *into != "" && (err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https")) {
			return c, fmt.Errorf("%s must start with http:// or https:// and a host", variable) // a webhook's URL is a secret
		}
	}
	c.URL, c.TemporalUIURL = strings.TrimRight(c.URL, "/"), strings.TrimRight(c.TemporalUIURL, "/")
	c.WebhookSecret = os.Getenv("SLUICE_WEBHOOK_SECRET")
	days, err := strconv.ParseUint(cmp.Or(os.Getenv("SLUICE_HISTORY_DAYS"), "45"), 10, 16)
	if err != nil {
		return c, errors.New("SLUICE_HISTORY_DAYS must be a number of days up to 65535, or 0 to keep the history for ever")
	}
	var silence definition.Duration
	if err := silence.UnmarshalText([]byte(cmp.Or(os.Getenv("SLUICE_AGENT_SILENCE"), "1m"))); err != nil {
		return c, fmt.Errorf("SLUICE_AGENT_SILENCE: %w", err)
	}
	c.KeepHistory, c.AgentSilence = time.Duration(days)*24*time.Hour, time.Duration(silence)
	c.TemporalUIPort, err = port("SLUICE_TEMPORAL_UI_PORT")
	return c, err
}
