"""Text, trees and their values."""
