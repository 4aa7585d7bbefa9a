package connect

import (
	"context"
	"errors"
	"io"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	executePlan, executeOperation     protowire.Number = 3, 6
	replyBatch, batchData             protowire.Number = 2, 2
	interruptType, interruptOperation protowire.Number = 4, 6

	interruptByOperation = 3
)

// Result is a running statement.
type Result struct {
	ctx       context.Context
	session   *Session
	operation string
	stream    grpc.ClientStream
	hangUp    context.CancelFunc
	complete  bool
}

// Query starts a statement. It ends with ctx, or at Close.
func (s *Session) Query(ctx context.Context, r Relation) (*Result, error) {
	return s.execute(ctx, nest(r.encoded, planRoot))
}

func (s *Session) execute(ctx context.Context, plan message) (*Result, error) {
	call, hangUp := context.WithCancel(s.authorized(ctx))
	stream, err := s.conn.NewStream(call, &grpc.StreamDesc{ServerStreams: true}, service+"ExecutePlan")
	r := &Result{ctx: ctx, session: s, operation: uuid.NewString(), stream: stream, hangUp: hangUp}
	if err == nil {
		err = stream.SendMsg(s.request(message{}.with(executePlan, plan).withText(executeOperation, r.operation)))
	}
	if err != nil && !errors.Is(err, io.EOF) { // after EOF, receiving tells the cause
		hangUp()
		return nil, s.endpoint.failure(ctx, err)
	}
	return r, nil
}

// Next returns some rows as an Arrow IPC stream. It returns nil and no error only once the server has said that all were sent.
func (r *Result) Next() (batch []byte, err error) {
	for batch == nil && err == nil {
		var reply message
		if err = r.stream.RecvMsg(&reply); errors.Is(err, io.EOF) {
			r.complete = true
			return nil, nil
		}
		if err == nil {
			reply, err = reply.value(replyBatch)
		}
		if err == nil {
			batch, err = reply.value(batchData)
		}
	}
	return batch, r.session.endpoint.failure(r.ctx, err)
}

// Close interrupts the statement's jobs, unless it is complete: hanging up would leave them running.
func (r *Result) Close() {
	r.hangUp()
	if !r.complete {
		ctx, cancel := parting(r.ctx)
		defer cancel()
		_, _ = r.session.call(ctx, "Interrupt", message{}.withNumber(interruptType, interruptByOperation).withText(interruptOperation, r.operation))
	}
}
