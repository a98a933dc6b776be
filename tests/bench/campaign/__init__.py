"""Coverage of whole campaigns, shiftwork against stock AFL++, for the same CPU time."""
