package connect

import (
	"context"
	"math"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/pail/pail/sources/internal/spark/connect/pb"
)

const service = "/spark.connect.SparkConnectService/"

const (
	// firstAnswerTimeout is how long a server may take to answer at all.
	firstAnswerTimeout = time.Minute
	// cleanupTimeout is how long each call that cleans up may hold a statement back.
	cleanupTimeout = 5 * time.Second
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
	user     *pb.UserContext
}

// Open begins a session with some settings.
func (e *Endpoint) Open(ctx context.Context, settings map[string]string) (*Session, error) {
	conn, err := grpc.NewClient("passthrough:///"+e.address,
		grpc.WithTransportCredentials(e.transport()),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval}),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, e.failure(ctx, err)
	}
	s := &Session{endpoint: e, conn: conn, id: uuid.NewString(), user: &pb.UserContext{UserId: e.user}}
	set := &pb.ConfigRequest_Set{}
	for key, value := range settings {
		set.Pairs = append(set.Pairs, &pb.KeyValue{Key: key, Value: &value})
	}
	limited, cancel := context.WithTimeout(ctx, firstAnswerTimeout)
	defer cancel()
	request := &pb.ConfigRequest{SessionId: s.id, UserContext: s.user, Operation: &pb.ConfigRequest_Operation{Set: set}}
	if err := s.call(limited, "Config", request, &emptypb.Empty{}); err != nil {
		_ = conn.Close()
		return nil, e.failure(ctx, err)
	}
	return s, nil
}

// CreateView names a relation for the rest of the session. Its files are listed now.
func (s *Session) CreateView(ctx context.Context, name string, r Relation) error {
	view := &pb.CreateDataFrameViewCommand{Input: r.message, Name: name}
	return s.run(ctx, &pb.Plan{Command: &pb.Command{CreateDataframeView: view}})
}

// Run executes a statement, and ignores its rows.
func (s *Session) Run(ctx context.Context, r Relation) error {
	return s.run(ctx, r.plan())
}

// CleanUp is Run for a statement that is due even after a cancel, and whose failure changes no answer.
func (s *Session) CleanUp(ctx context.Context, r Relation) {
	ctx, cancel := parting(ctx)
	defer cancel()
	_ = s.Run(ctx, r)
}

func (s *Session) run(ctx context.Context, plan *pb.Plan) error {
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

// InputFiles returns the URIs of the files that a relation reads.
func (s *Session) InputFiles(ctx context.Context, r Relation) ([]string, error) {
	request := &pb.AnalyzePlanRequest{SessionId: s.id, UserContext: s.user, InputFiles: &pb.AnalyzePlanRequest_InputFiles{Plan: r.plan()}}
	var reply pb.AnalyzePlanResponse
	err := s.call(ctx, "AnalyzePlan", request, &reply)
	return reply.GetInputFiles().GetFiles(), s.endpoint.failure(ctx, err)
}

// Close ends the session. A server that does not hear of that lets it expire.
func (s *Session) Close(ctx context.Context) {
	ctx, cancel := parting(ctx)
	defer cancel()
	_ = s.call(ctx, "ReleaseSession", &pb.ReleaseSessionRequest{SessionId: s.id, UserContext: s.user}, &emptypb.Empty{})
	_ = s.conn.Close()
}

func parting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}

func (s *Session) call(ctx context.Context, method string, request, reply proto.Message) error {
	return s.conn.Invoke(s.authorized(ctx), service+method, request, reply)
}

func (s *Session) authorized(ctx context.Context) context.Context {
	if s.endpoint.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.endpoint.token)
}
