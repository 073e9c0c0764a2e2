"""Fits the prices that `nn8 info --board` estimates time with, and checks them on other models."""
