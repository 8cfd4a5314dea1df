<?php
// A site's front controller, with one route that answers agents.

function answer(array $knock): array
{
    if (!preg_match('/\b(book|shoot)\b/i', $knock['text'])) {
        return ['text' => 'I can book a shoot. Tell me the day.', 'outcome' => 'unknown'];
    }
    if (!$knock['verified']) {
        return ['text' => 'Sign your message to book.', 'outcome' => 'handoff', 'skill' => 'book-shoot'];
    }
    if (!preg_match('/\b(mon|tues|wednes|thurs|fri|satur|sun)day\b/i', $knock['text'], $day)) {
        return ['text' => 'Which day?', 'outcome' => 'missing_field', 'skill' => 'book-shoot', 'missing' => ['day']];
    }
    // A rehearsal gets the real answer, and must change nothing.
    if (!$knock['rehearsal']) {
        error_log("booked {$day[0]} for {$knock['account']}"); // save the booking here
    }
    return ['text' => "Booked for {$day[0]}.", 'outcome' => 'answered', 'skill' => 'book-shoot'];
}

// As in most frameworks, /index.php/agent/reply is the same route as /agent/reply.
$route = preg_replace('#^/index\.php#', '', explode('?', $_SERVER['REQUEST_URI'])[0]);
if ($route !== '/agent/reply') {
    exit('<h1>Example Studio</h1>');
}

// Only the door can send this header, because it strips it from every outside
// request. If anything reaches PHP without passing the door, check a secret instead.
if (empty($_SERVER['HTTP_AGENT_ENTRY_DOOR'])) {
    http_response_code(403);
    exit;
}

$knock = json_decode(file_get_contents('php://input'), true, flags: JSON_THROW_ON_ERROR);
header('Content-Type: application/json');
echo json_encode(answer($knock));
