package storage

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

func TestSilentStoreTimesOut(t *testing.T) {
	for _, sent := range []string{"", "half"} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1); sent != "" {
				w.Header().Set("Content-Length", "8")
				_, _ = w.Write([]byte(sent))
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		}))
		for name, value := range map[string]string{
			"AWS_ENDPOINT_URL_S3": server.URL, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
			"AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		} {
			t.Setenv(name, value)
		}
		store := S3{patience: 50 * time.Millisecond}
		err := store.readAt(t.Context(), File{Path: "s3://b/key", Size: 8}, make([]byte, 8), 0)
		if server.Close(); !sqlerr.Is(err, sqlerr.IOError) || !strings.Contains(err.Error(), "in time") || requests.Load() > 4 {
			t.Errorf("after %q and %d requests: %v", sent, requests.Load(), err)
		}
	}
}

func TestRecentAnswersExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recent
		asked := 0
		ask := func(meanwhile func(), want int) {
			t.Helper()
			_, _ = r.ask(question{}, func() (Tree, error) {
				asked++
				meanwhile()
				return nil, nil
			})
			if asked != want {
				t.Fatalf("asked %d times, want %d", asked, want)
			}
		}
		ask(r.forget, 1)
		ask(func() {}, 2)
		ask(func() {}, 2)
		time.Sleep(reusePeriod)
		ask(func() {}, 3)
	})
}
