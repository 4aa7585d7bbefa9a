package sources

import (
	"time"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/sources/internal/spark"
	"github.com/pail/pail/sources/internal/spark/connect"
)

// Spark is a Spark Connect server. It is contacted only when a query runs there.
type Spark struct{ cluster spark.Cluster }

// NewSpark reads a URL such as sc://host:15002, and mappings FROM=TO of the prefixes that Spark sees elsewhere.
// For an empty URL it returns nil.
func NewSpark(url string, mappings []string) (*Spark, error) {
	paths, err := spark.ParsePaths(mappings)
	if url == "" || err != nil {
		return nil, err
	}
	endpoint, err := connect.ParseEndpoint(url)
	if err != nil {
		return nil, err
	}
	return &Spark{spark.Cluster{Endpoint: endpoint, Paths: paths}}, nil
}

// Server is what a statement in a time zone is planned with. It is nil if s is.
func (s *Spark) Server(zone *time.Location) remote.Server {
	if s == nil {
		return nil
	}
	return spark.NewServer(s.cluster, zone)
}
