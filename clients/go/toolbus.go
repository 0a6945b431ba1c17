// Package toolbus adds keys, idempotency and error details to the generated client in toolbusv1.
package toolbus

import (
	"context"
	"math"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"toolbus/clients/go/toolbusv1"
)

// Client has a method for each operation of the API.
type Client struct {
	toolbusv1.ToolbusServiceClient
	connection *grpc.ClientConn
}

// New makes a client that sends key with every request. It connects on first use.
func New(address, key string, transport credentials.TransportCredentials, options ...grpc.DialOption) (*Client, error) {
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(key)),
		// A turn with its calls can pass gRPC's default of 4 MiB.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	}
	connection, err := grpc.NewClient(address, append(defaults, options...)...)
	if err != nil {
		return nil, err
	}
	return &Client{toolbusv1.NewToolbusServiceClient(connection), connection}, nil
}

// Close ends the connection and its streams.
func (c *Client) Close() error {
	return c.connection.Close()
}

// WithIdempotencyKey makes a repeat of the request join the first one.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "idempotency-key", key)
}

// WithActor names the person for whom the key acts, for the audit log.
func WithActor(ctx context.Context, actor string) context.Context {
	// Metadata holds only ASCII.
	return metadata.AppendToOutgoingContext(ctx, "toolbus-actor", "UTF-8''"+url.PathEscape(actor))
}

// IfMatch lets a change of a definition through only while that has this ETag, from the "etag" header of a reply.
func IfMatch(ctx context.Context, etag string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "if-match", etag)
}

// IfNew lets a save through only if there is no definition of that name.
func IfNew(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "if-none-match", "*")
}

// ProblemOf gives Toolbus's refusal, or nil for another error, such as a deadline or a lost connection.
func ProblemOf(err error) *toolbusv1.Problem {
	for _, detail := range status.Convert(err).Details() {
		if problem, ok := detail.(*toolbusv1.Problem); ok {
			return problem
		}
	}
	return nil
}

type bearer string

func (key bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(key)}, nil
}

func (bearer) RequireTransportSecurity() bool {
	return false
}
