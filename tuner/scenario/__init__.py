"""From the files that users write to a frozen, validated scenario."""
