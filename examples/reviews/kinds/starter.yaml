# Two kinds to start from. To make your own, copy this file, edit it and run:
#
#   belfry kinds apply kinds.yaml
#
# Text in {{ }} is a Go template over the event's data. Keep it in quotes.
kinds:
  - id: comment
    label: New comment
    headline: "{{.author}} commented on {{.document}}"
    icon: comment
    blocks:
      - type: quote
        text: "{{.text}}"
        author: "{{.author}}"
    # Optional. The kind is saved only if it can render this.
    example:
      author: Kim
      document: Budget
      text: The totals add up now.

  - id: pin-changed
    label: Security notice
    headline: Your card's PIN was changed
    keyFact: "Card ending in {{.card}}"
    icon: key
    # Also mailed to every address on the account. Readers cannot opt out.
    mandatory: true
    blocks:
      - type: facts
        items:
          - label: Changed from
            value: "{{.device}}"
    example:
      card: "4242"
      device: Firefox on Linux
