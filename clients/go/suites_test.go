package toolbus_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

	toolbus "toolbus/clients/go"
	"toolbus/clients/go/toolbusv1"
)

func TestADraftIsPublishedOnceItHasPassed(t *testing.T) {
	client, ctx := connect(t), t.Context()
	draft := must(client.SaveAgent(ctx, &toolbusv1.SaveAgentRequest{
		Name:  "drafted",
		Draft: proto.Bool(true),
		Model: "script",
		Tools: []*toolbusv1.ToolEntry{{Value: &toolbusv1.ToolEntry_Text{Text: "echo"}}},
	})).Agent
	if !draft.GetDraft() {
		t.Fatalf("saved %v", draft)
	}
	publishExpecting := func(calls string) (string, error) {
		must(client.SaveSuite(ctx, &toolbusv1.SaveSuiteRequest{Name: "smoke", Agent: draft.Name, Cases: []*toolbusv1.SuiteCase{{
			Name: "Echoes",
			Turns: []*toolbusv1.CaseTurn{{
				Parts:  []*toolbusv1.InputPart{{Type: "text", Text: proto.String("Hi")}},
				Expect: &toolbusv1.Expectation{CallsJson: calls},
			}},
			Results: []*toolbusv1.CaseResult{{Tool: "echo", OutputJson: `{}`}},
		}}}))
		run := must(client.CreateSuiteRun(ctx, &toolbusv1.CreateSuiteRunRequest{Suite: "smoke", AgentVersion: &draft.Version})).SuiteRun
		_, err := client.PublishAgent(ctx, &toolbusv1.PublishAgentRequest{Name: draft.Name, Version: draft.Version, Suite: "smoke"})
		return run.Status, err
	}

	if status, err := publishExpecting(`[]`); status != "failed" || toolbus.ProblemOf(err).GetCode() != "conflict" {
		t.Errorf("expecting no call: %s, %v", status, err)
	}
	if status, err := publishExpecting(`[{"tool":"echo"}]`); status != "passed" || err != nil {
		t.Errorf("expecting the call: %s, %v", status, err)
	}
	turns := must(client.ListAllTurns(ctx, &toolbusv1.ListAllTurnsRequest{Agent: draft.Name, IncludeTests: proto.Bool(true)})).Data
	if len(turns) != 2 || turns[0].SuiteRunId == "" {
		t.Errorf("the runs' turns are %v", turns)
	}
}
