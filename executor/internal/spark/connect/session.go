package connect

import (
	"context"
	"math"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protowire"
)

const service = "/spark.connect.SparkConnectService/"

// Field numbers are those of Spark's base.proto and commands.proto.
const (
	requestSession, requestUser, userID protowire.Number = 1, 2, 1

	configOperation, operationSet, setPairs protowire.Number = 3, 1, 1

	planRoot, planCommand                  protowire.Number = 1, 2
	commandCreateView, viewInput, viewName protowire.Number = 3, 1, 2

	analyzeInputFiles, inputFilesPlan protowire.Number = 9, 1
	analyzedInputFiles, inputFileList protowire.Number = 7, 1
)

const (
	// greetingTime is how long a server may take to answer at all.
	greetingTime = time.Minute
	// partingTime is how long each call that cleans up may hold a statement back.
	partingTime = 5 * time.Second
	// pingInterval is the shortest that a Java server tolerates by default.
	pingInterval = 5 * time.Minute
	// window is how many bytes the server may send ahead of the reader.
	window = 4 << 20
)

// Session has its own settings and views. It also has its own connection, so no failure outlasts it.
type Session struct {
	endpoint *Endpoint
	conn     *grpc.ClientConn
	id       string
}

// Open begins a session with some settings.
func (e *Endpoint) Open(ctx context.Context, settings map[string]string) (*Session, error) {
	conn, err := grpc.NewClient("passthrough:///"+e.address,
		grpc.WithTransportCredentials(e.transport()),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval}),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(verbatim{}), grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, e.failure(ctx, err)
	}
	s := &Session{endpoint: e, conn: conn, id: uuid.NewString()}
	var set message
	for key, value := range settings {
		set = set.with(setPairs, pair(key, value))
	}
	greeting, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	if _, err := s.call(greeting, "Config", nest(set, configOperation, operationSet)); err != nil {
		_ = conn.Close()
		return nil, e.failure(ctx, err)
	}
	return s, nil
}

// CreateView names a relation for the rest of the session. Its files are listed now.
func (s *Session) CreateView(ctx context.Context, name string, r Relation) error {
	view := message{}.with(viewInput, r.encoded).withText(viewName, name)
	return s.run(ctx, nest(view, planCommand, commandCreateView))
}

// Run executes a statement, and ignores its rows.
func (s *Session) Run(ctx context.Context, r Relation) error {
	return s.run(ctx, nest(r.encoded, planRoot))
}

// CleanUp is Run for a statement that is due even after a cancel, and whose failure changes no answer.
func (s *Session) CleanUp(ctx context.Context, r Relation) {
	ctx, cancel := parting(ctx)
	defer cancel()
	_ = s.Run(ctx, r)
}

func (s *Session) run(ctx context.Context, plan message) error {
	result, err := s.execute(ctx, plan)
	if err != nil {
		return err
	}
	defer result.Close()
	for {
		if batch, err := result.Next(); batch == nil {
			return err
		}
	}
}

// CountFiles returns how many files a relation reads.
func (s *Session) CountFiles(ctx context.Context, r Relation) (int, error) {
	var files []message
	reply, err := s.call(ctx, "AnalyzePlan", nest(r.encoded, analyzeInputFiles, inputFilesPlan, planRoot))
	if err == nil {
		reply, err = reply.value(analyzedInputFiles)
	}
	if err == nil {
		files, err = reply.values(inputFileList)
	}
	return len(files), s.endpoint.failure(ctx, err)
}

// Close ends the session. A server that does not hear of that lets it expire.
func (s *Session) Close(ctx context.Context) {
	ctx, cancel := parting(ctx)
	defer cancel()
	_, _ = s.call(ctx, "ReleaseSession", nil)
	_ = s.conn.Close()
}

func parting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), partingTime)
}

func (s *Session) call(ctx context.Context, method string, fields message) (reply message, err error) {
	err = s.conn.Invoke(s.authorized(ctx), service+method, s.request(fields), &reply)
	return reply, err
}

func (s *Session) request(fields message) *message {
	return new(fields.withText(requestSession, s.id).with(requestUser, nest(message(s.endpoint.user), userID)))
}

func (s *Session) authorized(ctx context.Context) context.Context {
	if s.endpoint.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.endpoint.token)
}
