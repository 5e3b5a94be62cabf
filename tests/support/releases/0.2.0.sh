curl -H "Authorization: Bearer $TOKEN" localhost:8741/v1/ask -d '{"text": "What is the time?"}'
curl -H "Authorization: Bearer $TOKEN" localhost:8741/v1/events
curl -H "Authorization: Bearer $TOKEN" -X PATCH localhost:8741/v1/config       -d '{"gemini": {"voice": "Kore"}, "listen": {"silence_ms": null}}'
curl -H "Authorization: Bearer $TOKEN" --data-binary @frame.jpg localhost:8741/v1/phone/frame
