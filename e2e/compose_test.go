package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

type composeService struct {
	Image, Restart string
	ContainerName  string `json:"container_name"`
	Command        []string
	Environment    map[string]string
	Healthcheck    struct{ Test []string }
	Ports          []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type, Source string }
}

var pinned = regexp.MustCompile(`^[\w/-]+:v?\d+\.\d+[\w.-]*$`)

func TestTheComposeFileIsValidPinnedCheckedAndOnLoopback(t *testing.T) {
	t.Parallel()
	config := newUser(t).prepare(testenv.Program(t, "docker-compose"),
		"--file", filepath.Join(testenv.Root(), "docker-compose.yml"), "--env-file", os.DevNull, "config", "--format", "json")
	services := decode[struct{ Services map[string]composeService }](config.start().exits(0)).Services
	for _, name := range []string{"postgres", "temporal", "temporal-ui", "cloud", "worker", "mail"} {
		if s := services[name]; s.Healthcheck.Test == nil || s.Restart != "unless-stopped" {
			t.Errorf("%s is missing, or has no health check, or is not restarted", name)
		}
	}
	for name, s := range services {
		if built := name == "cloud" || name == "worker"; !built && !pinned.MatchString(s.Image) {
			t.Errorf("the image of %s, %s, is not pinned", name, s.Image)
		}
		for _, port := range s.Ports {
			equal(t, "the address of a port of "+name, port.HostIP, "127.0.0.1")
		}
		for _, volume := range s.Volumes {
			if volume.Type == "bind" {
				read(t, volume.Source) // Docker would mount an empty folder for a missing file
			}
		}
		for variable := range s.Environment {
			if strings.Contains(variable, "PASSWORD") || strings.HasSuffix(variable, "_PWD") {
				t.Errorf("%s has a default for %s", name, variable)
			}
		}
	}
	worker := services["worker"]
	contains(t, strings.Join(worker.Command, " "), "worker --agent plant")
	if worker.Ports != nil || worker.ContainerName != "" {
		t.Error("a worker with a published port or a fixed name cannot be scaled")
	}
}

func TestComposePassesVariablesUnchanged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("docker-compose.yml", read(t, filepath.Join(testenv.Root(), "docker-compose.yml")))
	u.write(".env", "SENDGRID_API_KEY=SG.key\n")
	u.write("agents.env", "SHOP_PASSWORD=pa$sword #1\n")
	config := u.prepare(testenv.Program(t, "docker-compose"), "config", "--format", "json")
	services := decode[struct{ Services map[string]composeService }](config.start().exits(0)).Services
	for _, name := range []string{"cloud", "worker"} {
		equal(t, "SENDGRID_API_KEY of "+name, services[name].Environment["SENDGRID_API_KEY"], "SG.key")
		// The output is itself a Compose file, in which $$ is a literal $.
		equal(t, "SHOP_PASSWORD of "+name, services[name].Environment["SHOP_PASSWORD"], "pa$$sword #1")
	}
}

func TestTheImageIsBuiltWithTheModulesGoAndDoesNotRunAsRoot(t *testing.T) {
	t.Parallel()
	dockerfile := read(t, filepath.Join(testenv.Root(), "Dockerfile"))
	version := regexp.MustCompile(`(?m)^go (\S+)$`).FindStringSubmatch(read(t, filepath.Join(testenv.Root(), "go.mod")))[1]
	contains(t, dockerfile, " golang:"+version+".", "\nUSER 10001\n")
	for _, from := range regexp.MustCompile(`(?m)^FROM (?:--\S+ )?(\S+)`).FindAllStringSubmatch(dockerfile, -1) {
		if !pinned.MatchString(from[1]) {
			t.Errorf("%s is not pinned", from[1])
		}
	}
}
