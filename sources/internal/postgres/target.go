package postgres

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/connector"
)

const (
	defaultConnections    = 32
	defaultConnectTimeout = 10 // seconds
	maxIdleTime           = time.Minute
	readBufferBytes       = 128 << 10
)

// target is a server and a login there.
type target struct {
	name, host, port, database, application     string
	sslMode, rootCertificate                    string
	user, password                              string
	certificate, privateKey, privateKeyPassword string

	maxConnections int
	// connectTimeout bounds each wait that is not for a query's answer.
	connectTimeout time.Duration
}

func targetOf(access connector.Server) target {
	server, login := connector.Options(access.Server.Options), access.Login
	user := cmp.Or(login.Value("user"), access.User)
	connections, _ := strconv.Atoi(server.Value("max_connections"))
	seconds, _ := strconv.Atoi(server.Value("connect_timeout"))
	return target{
		name: access.Server.Name, host: cmp.Or(server.Value("host"), "localhost"), port: cmp.Or(server.Value("port"), "5432"),
		database: cmp.Or(server.Value("dbname"), user), application: cmp.Or(server.Value("application_name"), "pail"),
		sslMode: cmp.Or(server.Value("sslmode"), "prefer"), rootCertificate: server.Value("sslrootcert"),
		user: user, password: login.Value("password"),
		certificate: login.Value("sslcert"), privateKey: login.Value("sslkey"), privateKeyPassword: login.Value("sslpassword"),
		maxConnections: cmp.Or(connections, defaultConnections), connectTimeout: time.Duration(cmp.Or(seconds, defaultConnectTimeout)) * time.Second,
	}
}

// config states every setting that pgx would otherwise take from libpq's variables and files, which are not the mapping's to use.
func (t target) config() (*pgxpool.Config, error) {
	var settings strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for name, value := range map[string]string{
		"host": t.host, "port": t.port, "dbname": t.database, "user": t.user, "password": "", "passfile": "",
		"connect_timeout": strconv.Itoa(int(t.connectTimeout.Seconds())), "target_session_attrs": "any",
		"sslmode": t.sslMode, "sslrootcert": t.rootCertificate, "sslsni": "1", "sslnegotiation": "",
		"sslcert": t.certificate, "sslkey": t.privateKey, "sslpassword": t.privateKeyPassword, "sslcertmode": "allow",
		"min_protocol_version": "", "max_protocol_version": "", "channel_binding": "", "require_auth": "",
	} {
		fmt.Fprintf(&settings, "%s='%s' ", name, escape.Replace(value))
	}
	config, err := pgxpool.ParseConfig(settings.String())
	if err != nil {
		// The error's own text quotes the settings.
		return nil, sqlerr.New(unableToConnect, "could not connect to server %q", t.name).WithDetail("%v", innermost(err))
	}
	config.MaxConns, config.MaxConnIdleTime, config.PingTimeout = int32(t.maxConnections), maxIdleTime, t.connectTimeout
	config.ConnConfig.Password = t.password
	config.ConnConfig.RuntimeParams = map[string]string{
		"application_name": t.application, "client_encoding": "UTF8", "search_path": "pg_catalog", "standard_conforming_strings": "on",
		"TimeZone": "UTC", "DateStyle": "ISO", "IntervalStyle": "postgres", "extra_float_digits": "3",
		"jit": "off", // the catalog's queries are estimated far too high
	}
	config.ConnConfig.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBufferBytes), w)
	}
	return config, nil
}
