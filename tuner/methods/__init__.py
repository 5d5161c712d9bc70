"""The racing methods. Each is pure ask and tell; `specs` lists them."""
