"""The process that sends: a URL and its notices come as JSON on stdin."""

import faulthandler
import json
import sys

FAILED, INVALID = 1, 3
SECONDS_EACH = 30


def main() -> int:
    import apprise

    url, notices = json.load(sys.stdin)
    faulthandler.dump_traceback_later(SECONDS_EACH * (len(notices) + 1), exit=True)
    receivers = apprise.Apprise()
    if not receivers.add(url):
        return INVALID
    text = apprise.NotifyFormat.TEXT
    sent = [receivers.notify(each["body"], each["title"], body_format=text) for each in notices]
    return 0 if all(sent) else FAILED


if __name__ == "__main__":
    sys.exit(main())
