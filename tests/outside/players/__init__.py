"""Real music players, each set up with what the Players page says and nothing else of spinslip's."""
