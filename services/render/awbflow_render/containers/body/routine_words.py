# ruff: noqa: RUF001
"""The words of greetings, of pointers to attachments and of signatures. What is not listed here gets a mail printed.

So no list of a pointer's words may hold a negation, a request, or a word such as "corrected" or "copy".
"""

from typing import NamedTuple


class Pointer(NamedTuple):
    """The words with which one language says that something is attached."""

    attached: str
    papers: str
    others: str


TRADE_TERMS = (
    "awb awbs hawb mawb ci pl pdf zip msds sds coo fedex dhl ups tnt proforma docs invoice packing list ref po"
)
POINTERS = (
    Pointer(
        "attached attach attaching attachment attachments enclosed enclose enclosing enclosure herewith here pfa fyi",
        "document documents documentation doc paper papers paperwork file files scan scans scanned invoices commercial "
        "pro forma lists slip waybill waybills air airway airwaybill bill label labels certificate certificates origin "
        "customs export import shipping shipment shipments consignment declaration photo photos picture pictures "
        "order tracking number manifest pre alert prealert",
        "please pls plz kindly find see the a an our your my this these that those is are it i we you will can have "
        "am m re s ve of for and with to as in per requested discussed agreed "
        "promised above mentioned subject relevant "
        "related required necessary today reference records information perusal review attention kind regarding "
        "sending mail email e message both all following clearance sure ok go open check dated",
    ),
    Pointer(
        "anbei anhang anlage anlagen beigefügt beigefügte beigefügten angehängt beiliegend hier",
        "dokument dokumente unterlagen papiere datei dateien rechnung rechnungen handelsrechnung proformarechnung "
        "packliste lieferschein frachtbrief luftfrachtbrief versandpapiere versanddokumente zolldokumente zollpapiere "
        "ursprungszeugnis sendung lieferung bestellung nummer",
        "bitte siehe finden erhalten senden sende übersende übersenden schicke sie ihnen wir ich im in der die das den "
        "dem des eine einen unsere unserer ihre ihrer und sowie für zu zur zum mit als wie besprochen gewünscht "
        "gewünschten heutige heutigen ist sind o g",
    ),
    Pointer(
        "joint joints jointe jointes pj annexe voici",
        "document documents fichier fichiers facture factures commerciale liste colisage lta bordereau certificat "
        "origine envoi expédition commande numéro",
        "veuillez trouver trouverez prie prions vous je nous ci en pièce pièces la "
        "le les l d de du des un une notre nos "
        "votre vos et pour concernant ainsi que comme convenu demandé demandés voir",
    ),
    Pointer(
        "adjunto adjunta adjuntos adjuntas adjuntamos anexo anexos",
        "documento documentos documentación archivo archivos factura facturas comercial lista empaque guía aérea "
        "certificado origen envío embarque pedido número",
        "por favor encuentre encontrará encontrarán ver le les se te enviamos remito el la los las un una de del en y "
        "para nuestro nuestra su sus correspondiente correspondientes al solicitados solicitada",
    ),
    Pointer(
        "allegato allegata allegati allegate allego alleghiamo ecco",
        "documento documenti documentazione file fattura fatture commerciale lettera vettura certificato origine "
        "spedizione ordine numero",
        "in trovate trova troverete invio inviamo vi le si prega trovare il la i "
        "gli l di della del e per nostra vostra "
        "come richiesto relativa relativi alla",
    ),
    Pointer(
        "anexo anexos anexa anexas anexado anexados",
        "documento documentos documentação arquivo arquivos ficheiro fatura faturas factura comercial romaneio "
        "certificado origem embarque remessa envio pedido número",
        "segue seguem em no por favor o a os as de do da e para nosso nossa "
        "referente referentes ao conforme solicitado",
    ),
    Pointer(
        "bijlage bijlagen bijgevoegd bijgevoegde bijgaand hierbij",
        "document documenten bestand factuur facturen handelsfactuur paklijst vrachtbrief zending nummer",
        "zie in de het een vindt vind treft u je aan en voor van onze uw ontvangt stuur ik wij gevraagde",
    ),
    Pointer(
        "załączeniu załączniku załączam załączamy załącznik",
        "dokument dokumenty faktura fakturę faktury przesyłki przesyłka numer",
        "w przesyłam przesyłamy i oraz do dla",
    ),
    Pointer(
        "ekte ektedir ekteki ekli",
        "belge belgeler belgeleri evrak evraklar evrakları fatura faturayı çeki listesi konşimento gönderi",
        "ve için bulabilirsiniz bilgilerinize sunarım ilgili",
    ),
    Pointer(
        "bifogat bifogad bifogade bifogar bilaga vedhæftet vedhæftede vedlagt vedlagte vedlegg",
        "dokument dokumenten dokumenter faktura fakturan fakturaen packlista pakkeliste sändning forsendelse",
        "se finner finder följer følger ni du och og för for här her er är",
    ),
    Pointer("liitteenä liitteessä ohessa", "asiakirjat lasku pakkauslista lähetyksen lähetykselle", "ja on ovat"),
    Pointer("επισυνάπτεται επισυνάπτονται επισυνάπτω", "έγγραφα τιμολόγιο αποστολής", "το τα και για σας"),
    Pointer(
        "вложении вложение приложении прилагаю прилагаем прилагается прилагаются",
        "документ документы счет инвойс упаковочный лист накладная накладную отправке груз",
        "во в см и по на для к направляю направляем высылаю пожалуйста",
    ),
    Pointer(
        "مرفق المرفق المرفقات مرفقة المرفقة", "الفاتورة فاتورة المستندات الشحنة", "تجدون يرجى الاطلاع على في لكم طيه و"
    ),
)
UNSPACED_POINTERS = (
    Pointer(
        "附件|附上|随附|隨附|查收",
        "商业发票|商業發票|发票|發票|装箱单|裝箱單|箱单|运单号?|運單|单据|文件|资料|資料|清关",
        "请|請|烦|见|見|详|参考|是|为|為|中|的|和|及|与|相关",
    ),
    Pointer(
        "添付|送付|お送り",
        "インボイス|パッキングリスト|請求書|書類|ファイル|送り状|船積",
        "いたします|致します|します|しました|させていただきます|ご確認|ご査収|ください|下さい|にて|を|の|と",
    ),
    Pointer(
        "첨부",
        "인보이스|송장|서류|파일|패킹리스트",
        "드립니다|합니다|했습니다|확인|부탁|바랍니다|참조|된|를|을|와|과|및",
    ),
)

GREETINGS = (
    r"hi|hello|hey|dears?|greetings|good (?:morning|afternoon|evening|day)|morning|to whom it may concern|hallo|moin"
    r"|guten (?:tag|morgen|abend)|sehr geehrter?|lieber?|bonjour|bonsoir|madame|monsieur|messieurs|chere?s?|hola"
    r"|buen(?:os|as)? (?:dias?|tardes|noches)|estimad[oa]s?|buongiorno|buonasera|salve|ciao|gentil[ei]|spett\.?le|ola"
    r"|bom dia|boa (?:tarde|noite)|prezad[oa]s?|car[oa]s?|beste|geachte|goedemorgen|goedemiddag|dzien dobry|witam"
    r"|szanown[iya]|merhabal?a?r?|sayın|hej|hei|καλημέρα|dobry den"
    r"|здравствуите|добрыи день|уважаем\w+|مرحبا|السلام عليكم"
)
ADDRESSEES = (
    "all team import export customs there everyone sir sirs madam madams or and colleague colleagues customer partner "
    "mr mrs ms dr i a v ppa boa bom tarde dia damen und "
    "herren herr frau zusammen kollegen à tous a todos señores señor señora tutti heer mevrouw panstwo коллеги"
)
UNSPACED_GREETINGS = (
    r"\w{0,6}(?:您好|你好|大家好)|尊敬的\w{1,6}|(?:\w{1,16} )?\w{1,16}(?:様|御中|各位)"
    r"|\w{1,10}の\w{1,4}(?:です|と申します)|(?:いつも)?(?:大変)?お世話になっております"
    r"|안녕하세요|안녕하십니까"
)
THANKS = (
    r"(?:many |with )?(?:thanks?(?: you)?|thx|tks|tia)(?: (?:very|so) much| a lot)?(?: in advance)?"
    r"(?: for your (?:help|support|cooperation|assistance|business|attention|e?-?mail|message|reply))?"
    r"|(?:vielen |besten |herzlichen )?danke?(?: im voraus)?|merci(?: beaucoup| d'avance| par avance)?"
    r"|(?:muchas )?gracias|grazie(?: mille)?|(?:muito )?obrigad[oa]|(?:alvast )?bedankt|tack|takk?|dziekuje"
    r"|tesekkurler|спасибо|شكرا|谢谢您?|謝謝|多谢|감사합니다|(?:どうぞ"
    r"|何卒)?(?:よろしく|宜しく)お願い(?:いた|致)?します|以上"
    r"|att|atte|gru(?:ss|ß)e?|(?:liebe|schone) gru(?:ss|ß)e|lg|vg|groeten|bien a vous"
    r"|saluti|iyi calısmalar|b\.? ?rgds|祝好|顺祝商祺"
    r"|مع التحية|تحياتي|all the best|saygılar\w*|kiitos|terveisin|με εκτίμηση|ευχαριστώ"
)
COURTESIES = (
    r"(?:i |we )?(?:hope|trust) (?:that )?(?:you are|you're|all is"
    r"|this (?:e?-?mail |message )?finds you) (?:doing )?well"
    r"|have a (?:nice|good|great|lovely) (?:day|weekend|evening)|bonne (?:journee|reception)|schonen tag(?: noch)?"
    r"|(?:(?:if|should) you (?:have|need|require) any(?:thing)?(?: (?:further|other|more|else))?"
    r"(?: questions?| queries| information)?,? )?(?:please )?(?:let (?:me|us) know|(?:feel free|do not hesitate"
    r"|don't hesitate) to (?:contact (?:me|us)|ask|reach out))(?: if you (?:have|need|require) any(?:thing)?"
    r"(?: (?:further|other|more|else))?(?: questions?| queries| information)?)?"
    r"|(?:bei|fur) (?:ruck)?fragen stehen? (?:ich|wir) (?:ihnen )?(?:gerne? )?zur verfugung|quedo atent[oa]"
    r"|fyi|z\.?k|zur info|pour info|good day|buen dia|ご確認のほど、?(?:よろしく|宜しく)お願い(?:いた|致)?します"
    r"|(?:please|pls|kindly) (?:confirm|acknowledge)(?: the| safe)? receipt|quedo atent[oa] a (?:sus|tus) comentarios"
    r"|(?:je reste|nous restons) a votre (?:entiere )?disposition"
    r"(?: pour tout(?:e question| renseignement| complement d'information|e information)(?: complementaire)?)?"
    r"|(?:resto|restiamo|rimango) a (?:vostra )?disposizione(?: per (?:eventuali|ulteriori|qualsiasi) chiariment[io])?"
    r"|(?:qualquer duvida,? )?(?:estou|fico|estamos) a disposicao|quedo a (?:su|tu) disposicion"
)
FOOTERS = (
    r"(?:sent|gesendet|envoye|enviado|inviato|verzonden|verstuurd) (?:from|von"
    r"|mit|de|depuis|desde|do|da|vanaf|via|with) "
    r"(?:[\w&-]+,? ){0,3}(?:iphone|ipad|android|galaxy|samsung|huawei|outlook|yahoo|mail|mobile|phone)"
    r"(?: (?:galaxy|smartphone|device|mail|for|ios|android|windows|\d+)){0,3}|von meinem \w+ gesendet"
    r"|get outlook for \w+|发自我的\w+|iphoneから送信|отправлено с \w+"
    r"|(?:please )?(?:consider|think (?:of|about)) the environment before printing(?: this (?:e-?mail|message))?"
    r"|\[?external(?: e-?mail| sender)?\]?"
    r"|you don't often get email from [^ ]+ learn why this is important"
    r"|pensez a l'environnement[,.] n'imprimez ce \w+ que si necessaire"
    r"|(?:informationen|hinweise) zum datenschutz finden sie (?:unter|hier):? [^ ]+"
    r"|this e-?mail has been checked for viruses by \w+(?: antivirus software)?|virus-free\. ?www[^ ]+"
    r"|this (?:is an? (?:automat\w+|system)(?:[ -]generated)? (?:e-?mail|message)"
    r"|(?:e-?mail|message) was (?:generated|sent) automatically)"
    r"|(?:please )?do not reply(?: to this (?:e-?mail|message))?"
)
SCANNERS = (
    r"(?:please open the attached document\. )?(?:it|this document) was (?:scanned and |digitally )?sent to you using"
    r" an? [\w ]{1,50}|this e-mail was sent from \"[^\"]{1,40}\"(?: \([\w +-]{1,30}\))?"
    r"|(?:attachment file type|(?:multifunction printer|device) (?:location|name|model)|scan date|queries to"
    r"|file format|resolution|number of images):.{0,50}|attached file is scanned image in \w+ format"
    r"|for more information on \w+ products and solutions, please visit [^ ]+"
    r"|(?:taskalfa|ecosys) \w+|\[(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\]"
)
"""The lines that office scanners put in the mails that they send."""

DISCLAIMS = (
    r"confidential|intended (?:only |solely )?(?:recipient|for the)|privileged|vertraulich|confidentiel|confidencial"
    r"|riservat|vertrouwelijk|poufn|конфиденциальн|保密|機密|机密|originated (?:from )?outside|scanned for viruses"
    r"|(?:standard|general) (?:trading )?(?:terms|conditions)|trading conditions|adsp|registered (?:office|in england)"
)
"""One of these makes a paragraph a disclaimer, if each of its sentences has one of them or of the next."""
IN_DISCLAIMERS = (
    r"e-?mail|messag|recipient|sender|addressee|disclos|distribut|virus|liabil|in error|delete|prohibit|unauthori"
    r"|click|on request|upon request|caution|disclaimer|empfanger|absender|adressat|unbefugt|unerlaubt|destinata"
    r"|weitergabe|expediteur|mensaje|mensagem|remitente|mittente|correo|bericht|geadresseerde"
    r"|wiadomos|сообщени|邮件|郵件|メール"
)
WARNINGS = (
    r"\b(?:wrong|incorrect|mistake|corrected|correction|amended|revised|hold|stop"
    r"|cancel\w*|do not|don't|instead|declare"
    r"|value|falsch\w*|nicht|korrigiert\w*|wert|errone\w*|corrige\w*|valeur"
    r"|incorrect[oa]|corregid[oa]|valore?|errat[oa])\b"
)
"""In a subject, these say more than which papers are attached."""
INSTRUCTIONS = (
    r"\b(?:deliver|change[ds]?|amend\w*|update[ds]?|redirect|reroute|return to|insure|keep|new (?:\w+ )?address"
    r"|(?:satur|sun)day|(?:ge)?ander(?:t|ung)|zustellen|neue \w*adresse|modifi\w+|changement|livrer|bloquer"
    r"|nouvelle adresse|cambi(?:o|ar)|entregar|retener|consegnare|alterar|alteracao|wijzig\w+|gewijzigd|zmiana"
    r"|измен\w+|исправ\w+)\b|更改|变更|變更|修改|请改|有误|更正|取消|変更|訂正|변경|정정"
)
"""So do these, which no signature has either."""
OF_A_SHIPMENT = (
    r"\b(?:incoterms?|ddp|dap|ddu|exw|fca|cpt|cip|fob|un ?\d{4}|hs ?code|hts|origin|made in|consignee|gift|dry ice"
    r"|batteries|freight collect|prepaid|signature required|delivery address|lieferadresse)\b"
)
"""Under a sign-off, these start a remark."""
QUESTIONS = (
    r"\?|\b(?:advise|confirm|provide|specify|complete|fill in|let (?:me|us) know (?!if)|mitteilen|bestatigen|angeben"
    r"|confirmer|preciser|indiquer|confirmar|indicar|confermare|indicare|bevestigen)\b|请确认|请提供|请告知"
)
"""These ask for something."""
ASKED_FOR = (
    "send resend email forward attach paperwork papers documents docs senden schicken zusenden unterlagen envoyer "
    "transmettre enviar inviare sturen"
)
"""With one of these, it is papers."""
REQUESTS = (
    r"\b(?:p\.? ?p?\.? ?s|n\.? ?b|note|btw|please|pls|kindly|not|no(?![.:]| ?\d)"
    r"|must|urgent\w*|asap|important|keep|fragile"
    r"|frozen|perishable|dangerous|samples?|deliver|call|send|ship|use|pay|duty|duties|is|are|was|has|will|only|bitte"
    r"|achtung|wichtig|hinweis|dringend|ist|sind|veuillez|attention|pas|est|favor|nota|ojo|prego|attenzione|let op"
    r"|prosze|lutfen|пожалуиста|срочно|не|يرجى|لا)\b|请|請|注意|备注|不要|追伸|ください|下さい|추신|주세요|바랍니다"
)
"""No line of a signature has one of these."""
IN_SIGNATURES = (
    "of and for the de del della di da do du des la le van von der den und für y e et at am im bei mit sur export "
    "import exports imports desk team department dept logistics shipping sales customer service services manager "
    "coordinator specialist agent officer assistant clerk operations air freight cargo customs office street road "
    "commerce comercio exterior spedizioni logistique logistica "
    "avenue rue via calle floor suite on behalf i. i.a. i.v. ppa. co ltd inc follow us"
)
"""The words that a name, a title or an address may have in lower case."""
CONTACTS = (
    r"\w@\w|https?:|www\.|(?<![\w+])\+ ?\d[\d ()./-]{7}|\b(?:tel\w{0,6}|phone|fax|mob\w{0,3}|cell?|direct|vat"
    r"|p\.? ?iva|whatsapp|wechat|skype|ust-?id\w*"
    r"|eori|hrb|kvk|siret|iban|bic|amtsgericht|geschaftsfuhr\w+|sitz)\b|^[tmfpeocd] ?[:.] "
    r"|\d{3}\)?[ .-]\d{3}[.-]\d{4}\b|电话|手机|传真|地址|電話|〒|тел"
)
STREETS = (
    r"street|\bst\b|road|\brd\b|\bave|lane|drive|way\b|blvd|floor|suite|unit|box|park|stra(?:ss|ß)e|str\.|weg\b|platz"
    r"|allee|kai\b|\brue\b|\bvia\b|calle|\brua\b|\bav\b|straat|laan\b|gatan|vej\b"
    r"|\bul\.|ул\.|\b\d{4,6}\b|\b[a-z]\d[a-z] \d"
    r"|\b[a-z]{1,2}\d\d? \d[a-z]{2}\b|[路号號区市町]"
)
