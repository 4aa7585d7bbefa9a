//go:build deploy

package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const (
	root     = "../.."
	password = `a "$ecret" \n`
)

// output runs a program to its end.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaint)
	}
	return string(out)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return output(t, exec.CommandContext(t.Context(), program, args...))
}

func composeConfig(t *testing.T) *exec.Cmd {
	return exec.CommandContext(t.Context(), "docker-compose", "-f", root+"/compose/compose.yaml", "--profile", "*", "config", "--format", "json")
}

func TestComposeNeedsAPassword(t *testing.T) {
	t.Setenv("PASSWORD", "")
	if out, err := composeConfig(t).CombinedOutput(); err == nil || !strings.Contains(string(out), "set PASSWORD") {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestComposePublishesToLoopbackOnly(t *testing.T) {
	t.Setenv("PASSWORD", password)
	var config struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
			Volumes []struct{ Type, Source string }
		}
	}
	if err := json.Unmarshal([]byte(output(t, composeConfig(t))), &config); err != nil {
		t.Fatal(err)
	}
	for name, published := range map[string]int{"pail": 3, "prometheus": 0, "grafana": 1, "postgres": 1, "s3": 1, "spark": 0, "hive": 0} {
		service, ok := config.Services[name]
		if !ok || len(service.Ports) != published {
			t.Errorf("%s: want %d ports, got %v", name, published, service)
		}
	}
	for name, service := range config.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published to %q", name, port.HostIP)
			}
		}
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestComposeNamesAnInitFileOnlyIfAsked(t *testing.T) {
	t.Setenv("PASSWORD", password)
	for name, want := range map[string]string{"": `"PAIL_INIT": ""`, "hive.sql": `"PAIL_INIT": "/init/hive.sql"`} {
		t.Setenv("INIT", name)
		if config := output(t, composeConfig(t)); !strings.Contains(config, want) {
			t.Errorf("with INIT=%s, the configuration lacks %s", name, want)
		}
	}
}

func TestAlertRules(t *testing.T) {
	run(t, "promtool", "check", "config", root+"/compose/prometheus/prometheus.yml")
	run(t, "promtool", "test", "rules", "alerts_test.yml")
}
