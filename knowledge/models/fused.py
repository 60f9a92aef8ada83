"""A BERT encoder on torch's own fused layers, which compute the same.

As transformers runs it, a layer is twenty calls into torch. Each lets go of Python's lock and must win it
back from the turns that are running. Fused, a layer is one call.
"""

from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as Output


class FusedEncoder(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(_fused(layer, model.config) for layer in model.encoder.layer)

    def forward(self, hidden: Any, attention_mask: torch.Tensor | None = None, **_: Any) -> Output:
        padding = None if attention_mask is None else ~attention_mask[:, 0, 0]
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=padding)
        return Output(last_hidden_state=hidden)


def _fused(layer: Any, config: Any) -> torch.nn.Module:
    assert config.hidden_act == "gelu"
    sizes = (config.hidden_size, config.num_attention_heads, config.intermediate_size)
    fused = torch.nn.TransformerEncoderLayer(*sizes, activation="gelu", batch_first=True, device="meta")
    heads = (layer.attention.self.query, layer.attention.self.key, layer.attention.self.value)
    fused.self_attn.in_proj_weight = torch.nn.Parameter(torch.cat([part.weight for part in heads]))
    fused.self_attn.in_proj_bias = torch.nn.Parameter(torch.cat([part.bias for part in heads]))
    fused.self_attn.out_proj, fused.norm1 = layer.attention.output.dense, layer.attention.output.LayerNorm
    fused.linear1, fused.linear2 = layer.intermediate.dense, layer.output.dense
    fused.norm2 = layer.output.LayerNorm
    return fused
