"""The kinds of record that add nothing to a transcript. `doctor` lists any other unread kind."""

RECORDS = frozenset(
    {
        "inter_agent_communication_metadata",
        "realtime_item",  # what is asked of the model by voice is a prompt too
        "retained_context",
        "security_risk_score",
        "session_state",
        "world_state",
    }
)

ITEMS = frozenset(
    {
        "additional_tools",
        "compaction",  # encrypted, and a `compacted` record marks the place
        "compaction_summary",
        "compaction_trigger",
        "configuration_update",
        "context_compaction",
        "ghost_snapshot",
        "other",
    }
)

_TOLD_BY_ANOTHER_RECORD = {
    "ContextCompaction",
    "Extension",
    "FunctionCallOutput",
    "HookPrompt",
    "ImageGeneration",
    "ImageView",
    "Sleep",
    "WebSearch",
    "agent_reasoning_raw_content",
    "collab_agent_interaction_end",
    "collab_close_end",
    "collab_resume_end",
    "collab_waiting_end",
    "context_compacted",
    "dynamic_tool_call_request",
    "guardian_assessment",
    "image_generation_end",
    "item_started",
    "plan_update",
    "raw_response_completed",
    "raw_response_item",
    "thread_settings_applied",
    "turn_diff",
    "view_image_tool_call",
    "web_search_end",
}
_OF_THE_MOMENT = {
    "agent_reasoning_section_break",
    "background_event",
    "deprecation_notice",
    "hook_completed",
    "hook_started",
    "session_configured",
    "shutdown_complete",
    "stream_error",
    "undo_completed",
    "undo_started",
    "warning",
}
EVENTS = frozenset(_TOLD_BY_ANOTHER_RECORD | _OF_THE_MOMENT)
