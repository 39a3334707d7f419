"""Why a turn failed: a card above the transcript, and the inspector that it opens."""
