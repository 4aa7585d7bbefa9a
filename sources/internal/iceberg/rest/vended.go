package rest

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/objectstore"
	"github.com/pail/pail/sources/internal/storage/stores"
)

// vending is what an answer about a table says of the way to its files.
type vending struct {
	Config      json.RawMessage
	Credentials json.RawMessage `json:"storage-credentials"`
}

// properties are named as Iceberg's FileIO names them.
type properties map[string]string

// first returns the value of the first name that has one.
func (p properties) first(names ...string) string {
	for _, name := range names {
		if p[name] != "" {
			return p[name]
		}
	}
	return ""
}

// vended is a login that a catalog has given for the objects under a prefix.
type vended struct {
	kind *objectstore.Kind
	// prefix is as in stores.Grant.
	prefix         string
	options, login login.Values
	// expires is zero if the catalog does not say.
	expires time.Time
}

// logins returns those that are vended for a table at some location. As the specification asks, the credentials for a
// prefix come before those of the config.
func (v vending) logins(location string) (all []vended) {
	var config properties
	var credentials []struct {
		Prefix string
		Config properties
	}
	// What is absent, or is no string, is left out.
	_, _ = json.Unmarshal(v.Config, &config), json.Unmarshal(v.Credentials, &credentials)
	for _, c := range credentials {
		prefix, err := storage.Locate(c.Prefix)
		within := prefix
		switch scheme, rest, _ := strings.Cut(c.Prefix, "://"); {
		case rest == "": // such as "s3"
			within, _ = storage.Locate(scheme + "://any")
			prefix = ""
			if stores.KindOf(within) == stores.KindOf(location) {
				within = location
			}
		case err != nil:
			continue
		case strings.HasSuffix(rest, "/"):
			prefix += "/"
		}
		if found, ok := translate(c.Config, config, prefix, within); ok {
			all = append(all, found)
		}
	}
	if found, ok := translate(config, config, "", location); ok {
		all = append(all, found)
	}
	return all
}

// translate reads a login for the store of some path. Only settings may come from the table's config, so that no two logins
// are mixed. It is false if there is none: an endpoint alone is not followed, as pail's own credentials would go there.
func translate(own, config properties, prefix, path string) (_ vended, ok bool) {
	v, settings, expiry := vended{kind: stores.KindOf(path), prefix: prefix}, properties{}, ""
	maps.Copy(settings, config)
	maps.Copy(settings, own)
	if v.kind == nil {
		return v, false
	}
	switch v.kind.Name {
	case "s3":
		v.options = login.Values{"endpoint": settings["s3.endpoint"], "region": settings.first("client.region", "s3.region")}
		v.login = login.Values{
			"access_key_id": own["s3.access-key-id"], "secret_access_key": own["s3.secret-access-key"],
			"session_token": own["s3.session-token"],
		}
		expiry, ok = own["s3.session-token-expires-at-ms"], own["s3.access-key-id"] != "" && own["s3.secret-access-key"] != ""
	case "gcs":
		v.options, v.login = login.Values{"endpoint": settings["gcs.service.host"]}, login.Values{"token": own["gcs.oauth2.token"]}
		expiry, ok = own["gcs.oauth2.token-expires-at"], own["gcs.oauth2.token"] != ""
	case "azure":
		bucket, _ := objectstore.Split(path)
		endpoint := settings.first(forAccount("adls.connection-string", bucket)...) // which, despite its name, is a URL
		if !strings.HasPrefix(endpoint, "http") {
			endpoint = ""
		}
		v.options = login.Values{"endpoint": strings.Replace(endpoint, ".dfs.", ".blob.", 1)}
		v.login, expiry = azureLogin(own, bucket), own.first(forAccount("adls.sas-token-expires-at-ms", bucket)...)
		// Another container may be another account's.
		v.prefix, ok = cmp.Or(prefix, storage.SchemeOf(path).Name+"://"+bucket+"/"), v.login != nil
	}
	if millis, err := strconv.ParseInt(cmp.Or(expiry, own["expiration-time"]), 10, 64); err == nil {
		v.expires = time.UnixMilli(millis)
	}
	return v, ok
}

// forAccount returns the ways in which catalogs name a property of the Azure account that has a bucket.
func forAccount(name, bucket string) []string {
	_, host, _ := strings.Cut(bucket, "@")
	account, _, _ := strings.Cut(host, ".")
	return []string{name + "." + host, name + "." + strings.Replace(host, ".dfs.", ".blob.", 1), name + "." + account, name}
}

func azureLogin(p properties, bucket string) login.Values {
	switch sas := p.first(forAccount("adls.sas-token", bucket)...); {
	case sas != "":
		return login.Values{"sas_token": sas}
	case p["adls.token"] != "":
		return login.Values{"token": p["adls.token"]}
	case p["adls.auth.shared-key.account.key"] != "":
		return login.Values{"account_key": p["adls.auth.shared-key.account.key"]}
	}
	return nil
}
