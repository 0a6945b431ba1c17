package toolbus_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"google.golang.org/grpc"

	toolbus "toolbus/clients/go"
	"toolbus/clients/go/toolbusv1"
)

const fileBytes = 25 << 20

func TestAFileOfAnySizeComesBack(t *testing.T) {
	client := connect(t)
	for _, size := range []int{0, 512 << 10, fileBytes} {
		sent := must(io.ReadAll(io.LimitReader(rand.Reader, int64(size))))
		file := must(client.Upload(t.Context(), bytes.NewReader(sent), toolbus.FileDetails{Name: "名.png"}))
		var received bytes.Buffer
		again := must(client.Download(t.Context(), file.Id, &received))
		if !bytes.Equal(sent, received.Bytes()) || again.MediaType != "image/png" || again.GetName() != "名.png" {
			t.Errorf("%d bytes came back as %d, in %v", size, received.Len(), again)
		}
		// gRPC's own default, which New raises.
		limit := grpc.MaxCallRecvMsgSize(4 << 20)
		piece := must(must(client.DownloadFile(t.Context(), &toolbusv1.DownloadFileRequest{Id: file.Id}, limit)).Recv())
		if !bytes.HasPrefix(sent, piece.FileContent.Data) {
			t.Errorf("the first piece of %d bytes is another", size)
		}
		must(client.DeleteFile(t.Context(), &toolbusv1.DeleteFileRequest{Id: file.Id}))
		if _, err := client.Download(t.Context(), file.Id, io.Discard); toolbus.ProblemOf(err).GetCode() != "not_found" {
			t.Errorf("a deleted file gave %v", err)
		}
	}
}

func TestAnUploadThatFailsStoresNothing(t *testing.T) {
	client := connect(t)
	details := toolbus.FileDetails{User: rand.Text()}
	if _, err := client.Upload(t.Context(), rand.Reader, details); toolbus.ProblemOf(err).GetCode() != "too_large" {
		t.Errorf("an endless file gave %v", err)
	}
	cut := io.MultiReader(io.LimitReader(rand.Reader, 2<<20), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := client.Upload(t.Context(), cut, details); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a source that was cut off gave %v", err)
	}
	if files := must(client.ListFiles(t.Context(), &toolbusv1.ListFilesRequest{User: &details.User})).Data; len(files) > 0 {
		t.Errorf("stored %v", files)
	}
}

func TestATurnTakesParts(t *testing.T) {
	client := connect(t)
	path := filepath.Join(t.TempDir(), "plan.pdf")
	must(0, os.WriteFile(path, []byte("%PDF"), 0o600))
	file := must(client.UploadPath(t.Context(), path, toolbus.FileDetails{}))
	inline := &toolbusv1.InputPart{Type: "file", MediaType: "image/png", Data: []byte{0x89, 0xff}}
	parts := []*toolbusv1.InputPart{toolbus.TextPart("Look"), toolbus.FilePart(file.Id), inline}
	turn := must(client.CreateTurn(t.Context(), &toolbusv1.CreateTurnRequest{Agent: "echoer", Parts: parts})).Turn
	first := must(client.ListMessages(t.Context(), &toolbusv1.ListMessagesRequest{Id: turn.ConversationId})).Data[0]
	if first.Content != "Look" || len(first.Parts) != 3 || first.Parts[1].GetName() != "plan.pdf" || first.Parts[2].GetSize() != 2 {
		t.Errorf("the message is %v", first)
	}
	// As a released program writes it.
	must(client.AppendMessage(t.Context(), &toolbusv1.AppendMessageRequest{Id: turn.ConversationId, Role: "user", Content: ""}))
}

func TestToolsCanBeSearched(t *testing.T) {
	found := must(connect(t).SearchTools(t.Context(), &toolbusv1.SearchToolsRequest{Query: "echo"}))
	if matches := found.GetToolMatches().GetData(); len(matches) == 0 || matches[0].Name != "echo" {
		t.Errorf("found %v", matches)
	}
}
