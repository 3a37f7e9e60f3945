package completion

import (
	"encoding/json"
	"strings"

	"github.com/reachylink/reachy-link/relay/agent/quickjson"
)

// A chunk is one event of the stream.
type chunk struct {
	Choices []struct {
		Index        int    `json:"index"`
		Delta        delta  `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content          content     `json:"content"`
	Refusal          string      `json:"refusal"`
	ReasoningContent string      `json:"reasoning_content"` // llama.cpp, DeepSeek
	Reasoning        string      `json:"reasoning"`         // Ollama, vLLM, OpenRouter
	Calls            []callDelta `json:"tool_calls"`
}

func (d *delta) onlyText() bool {
	return d.Content != "" && len(d.Refusal)+len(d.ReasoningContent)+len(d.Reasoning)+len(d.Calls) == 0
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string    `json:"name"`
		Args arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// content is a string or, from Mistral, a list of text and thinking parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return quickjson.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := quickjson.Unmarshal(data, &parts)
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	*c = content(text.String())
	return err
}

// arguments should be a string that holds JSON, but some servers send the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return quickjson.Unmarshal(data, (*string)(a))
}
