package toolbus_test

import (
	"crypto/rand"
	"io"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	toolbus "toolbus/clients/go"
	"toolbus/clients/go/internal/testbed"
	"toolbus/clients/go/toolbusv1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(t *testing.T) *toolbus.Client {
	address, key := testbed.Setting(t, "TOOLBUS_GRPC_ADDRESS"), testbed.Setting(t, "TOOLBUS_API_KEY")
	client := must(toolbus.New(address, key, insecure.NewCredentials()))
	t.Cleanup(func() { client.Close() })
	return client
}

func TestJSONStaysExact(t *testing.T) {
	client := connect(t)
	for _, vector := range testbed.Vectors[testbed.JSONVector](t, "json.json") {
		sent := `{"value":` + vector.Text + `}`
		call := must(client.CreateCall(t.Context(), &toolbusv1.CreateCallRequest{Tool: "echo", ArgumentsJson: sent})).Call
		if call.Status != "succeeded" || call.OutputJson != sent {
			t.Errorf("%s: %s with %s", vector.Name, call.Status, call.OutputJson)
		}
	}
}

func TestTextWithALoneSurrogateCanBeRead(t *testing.T) {
	client := connect(t)
	must(client.SaveTool(t.Context(), &toolbusv1.SaveToolRequest{
		Name:   "odd",
		Mode:   "mock",
		Mock:   &toolbusv1.SaveToolRequestMock{OutputJson: `"a\ud800"`},
		Result: &toolbusv1.Result{Type: "direct"},
	}))
	call := must(client.CreateCall(t.Context(), &toolbusv1.CreateCallRequest{Tool: "odd"})).Call
	if call.GetText() != "a\ufffd" {
		t.Errorf("text is %q", call.GetText())
	}
}

func TestARepeatJoinsTheFirstRequest(t *testing.T) {
	client := connect(t)
	ctx := toolbus.WithIdempotencyKey(t.Context(), rand.Text())
	request := &toolbusv1.CreateCallRequest{Tool: "echo"}
	first, second := must(client.CreateCall(ctx, request)).Call, must(client.CreateCall(ctx, request)).Call
	if first.Id != second.Id {
		t.Errorf("two calls: %s and %s", first.Id, second.Id)
	}
	_, err := client.CreateCall(ctx, &toolbusv1.CreateCallRequest{Tool: "echo", ArgumentsJson: `{"a":1}`})
	if toolbus.ProblemOf(err).GetCode() != "idempotency_mismatch" {
		t.Errorf("another body gave %v", err)
	}
}

func TestARefusalNamesItsField(t *testing.T) {
	_, err := connect(t).ListCalls(t.Context(), &toolbusv1.ListCallsRequest{Limit: proto.Int64(0)})
	faults := toolbus.ProblemOf(err).GetErrors()
	if status.Code(err) != codes.InvalidArgument || len(faults) != 1 || faults[0].Field != "limit" {
		t.Errorf("got %v with %v", err, faults)
	}
	if problem := toolbus.ProblemOf(io.EOF); problem != nil {
		t.Errorf("another error gave %v", problem)
	}
}

func TestATurnStreamsAndResumes(t *testing.T) {
	client := connect(t)
	stream := must(client.StreamTurn(t.Context(), &toolbusv1.StreamTurnRequest{Agent: "echoer", Input: proto.String("Hi")}))
	var names []string
	var last *toolbusv1.Event
	text := ""
	for {
		response, err := stream.Recv()
		if err == io.EOF {
			break
		}
		last = must(response, err).Event
		names = append(names, last.Name)
		text += last.GetText()
	}
	expected := []string{"turn.started", "call.started", "call.finished", "text.delta", "turn.finished"}
	if !slices.Equal(slices.Compact(names), expected) || text != "Echoed" || last.Turn.Output != text {
		t.Fatalf("got %v, saying %q", names, text)
	}

	request := &toolbusv1.FollowConversationRequest{Id: last.Turn.ConversationId, After: proto.Int64(2)}
	event := must(must(client.FollowConversation(t.Context(), request)).Recv()).Event
	if event.GetId() != 3 || event.Call.GetStatus() != "succeeded" {
		t.Errorf("resumed with %v", event)
	}
}

func TestAUserAndAnActorMayHaveAnyLetters(t *testing.T) {
	client := connect(t)
	name := " auth0|a/b%2F+c @Ж名 "
	request := &toolbusv1.CreateKeyRequest{Scopes: []string{"run"}, User: &name}
	key := must(client.CreateKey(toolbus.WithActor(t.Context(), name), request))
	entries := must(client.ListAudit(t.Context(), &toolbusv1.ListAuditRequest{Actor: name})).Data
	if key.GetUser() != name || len(entries) != 1 {
		t.Errorf("the key is for %q, with the entries %v", key.GetUser(), entries)
	}
	call := must(client.CreateCall(t.Context(), &toolbusv1.CreateCallRequest{Tool: "echo", User: &name})).Call
	if call.GetUser() != name {
		t.Errorf("the call is for %q", call.GetUser())
	}
}
