-- For the audit log. Between its first two colons, a ref names a thing and none of its parts.
CREATE INDEX events_by_subject ON log.events (hashtext(split_part(subject, ':', 2)), position);
